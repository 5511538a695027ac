package inbox

import "time"

// instant is a time as it is stored.
type instant int64

func now() instant { return instant(time.Now().UnixMilli()) }

func (i instant) add(d time.Duration) instant { return i + instant(d.Milliseconds()) }

func (i instant) since(earlier instant) time.Duration {
	return time.Duration(max(i-earlier, 0)) * time.Millisecond
}

func (i instant) time() time.Time { return time.UnixMilli(int64(i)).UTC() }

// optional is nil for never.
func (i instant) optional() *time.Time {
	if i == 0 {
		return nil
	}
	return new(i.time())
}

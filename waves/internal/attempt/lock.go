package attempt

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

func waitForLock(path string) (*flock.Flock, error) {
	lock := flock.New(path)
	return lock, lock.Lock()
}

// ErrBusy means that another process with the same folder is at work on the wave.
var ErrBusy = errors.New("another process is at work on this wave in the same folder")

func tryLock(path string) (*flock.Flock, error) {
	err := os.MkdirAll(filepath.Dir(path), 0o750)
	if err != nil {
		return nil, err
	}
	lock := flock.New(path)
	locked, err := lock.TryLock()
	if !locked {
		if err == nil {
			err = ErrBusy
		}
		return nil, err
	}
	_ = os.Chtimes(path, time.Now(), time.Now()) // so that it does not count as old
	return lock, nil
}

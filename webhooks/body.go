package webhooks

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
)

// MaxBody is the largest body that is read, in bytes. GitHub sends none larger.
const MaxBody = 25 << 20

const (
	readTimeout = 10 * time.Second
	// A body is held in memory before its sender is known, so only a few may be large at once.
	smallBody   = 256 << 10
	largeAtOnce = 2
)

var (
	errTooLarge = fmt.Errorf("the body is larger than %d MB", MaxBody>>20)
	errBusy     = errors.New("other large bodies are being read")
)

// read returns the body, and a function to call once the body is no longer needed.
func (h *handler) read(r *http.Request) (body []byte, release func(), err error) {
	release = func() {}
	buffer := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), smallBody)+bytes.MinRead))
	if n, err := buffer.ReadFrom(io.LimitReader(r.Body, smallBody)); err != nil || n < smallBody {
		return buffer.Bytes(), release, err
	}
	select {
	case h.large <- struct{}{}:
		release = func() { <-h.large }
	case <-time.After(storeTimeout):
		return nil, release, errBusy
	}
	buffer.Grow(int(max(r.ContentLength-smallBody, 0)) + bytes.MinRead)
	_, err = buffer.ReadFrom(io.LimitReader(r.Body, MaxBody-smallBody+1))
	if buffer.Len() > MaxBody {
		err = errTooLarge
	}
	return buffer.Bytes(), release, err
}

func unreadable(err error) answer {
	switch {
	case errors.Is(err, errTooLarge):
		return answer{result: TooLarge, text: err.Error()}
	case errors.Is(err, errBusy):
		return answer{result: Unavailable, text: err.Error()}
	case errors.Is(err, os.ErrDeadlineExceeded):
		return answer{result: TooSlow, text: fmt.Sprint("the body did not arrive within ", readTimeout)}
	}
	return answer{result: Malformed, text: "the body is cut short"}
}

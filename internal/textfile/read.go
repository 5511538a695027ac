package textfile

import (
	"fmt"
	"io"
	"os"
)

// TooLargeError is a file that is past its limit.
type TooLargeError struct{ Limit int }

func (e TooLargeError) Error() string {
	size := fmt.Sprint(e.Limit>>10, " kB")
	if e.Limit >= 1<<20 {
		size = fmt.Sprint(e.Limit>>20, " MB")
	}
	return "the file is larger than the " + size + " that it may be: is it the right file?"
}

// ReadFile is os.ReadFile with a limit in bytes, so that a device or a runaway log is refused at once.
func ReadFile(path string, limit int) ([]byte, error) {
	file, err := os.Open(path) //nolint:gosec // the operator names it
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it is only read
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err == nil && len(data) > limit {
		data, err = nil, &os.PathError{Op: "read", Path: path, Err: TooLargeError{limit}}
	}
	return data, err
}

package textfile_test

import (
	"testing"

	"landfall/internal/textfile"
)

func TestEverySavedFormReadsAsTheCleanOne(t *testing.T) {
	for form, saved := range map[string]string{
		"clean":           "é\nb\n",
		"CRLF":            "é\r\nb\r\n",
		"CR":              "é\rb\r",
		"byte-order mark": "\ufeffé\nb\n",
		"UTF-16 LE":       "\xff\xfe\xe9\x00\r\x00\n\x00b\x00\n\x00",
		"UTF-16 BE":       "\xfe\xff\x00\xe9\x00\n\x00b\x00\n",
		"Windows-1252":    "\xe9\nb\n",
	} {
		if got := string(textfile.Clean([]byte(saved))); got != "é\nb\n" {
			t.Errorf("%s reads as %q", form, got)
		}
	}
}

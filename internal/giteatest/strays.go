package giteatest

import (
	"fmt"
	"net/http"
)

// Stray is an answer that a proxy gives in the forge's place.
type Stray struct {
	Name string
	http.HandlerFunc
}

func answer(status int, kind, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", kind)
		w.Header().Set("Location", "/user/login")
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, body)
	}
}

// Refusal is in the forge's own form, which is the harder to see through.
func Refusal(status int) Stray {
	body := fmt.Sprintf(`{"message": %q, "url": "/api/swagger"}`, http.StatusText(status))
	return Stray{fmt.Sprint(status), answer(status, "application/json", body)}
}

// Strays lists a redirect, a login page, and refusals.
func Strays() []Stray {
	return []Stray{
		{"302", answer(http.StatusFound, "text/html", "")},
		{"a login page", answer(http.StatusOK, "text/html", "<!doctype html><title>Sign in</title>")},
		Refusal(http.StatusForbidden), Refusal(http.StatusNotFound), Refusal(http.StatusRequestTimeout), Refusal(http.StatusUnprocessableEntity),
	}
}

package config

import (
	"fmt"
	"strings"

	"landfall/internal/lazy"
)

var validLogin = lazy.Compile(`^\w[\w.-]*(\[bot\])?$`)

// validateMaintainers takes off the @ that people type before a login.
func validateMaintainers(logins []string, fail failFunc) {
	for i, typed := range logins {
		logins[i] = strings.TrimPrefix(strings.TrimSpace(typed), "@")
		if !validLogin().MatchString(logins[i]) {
			fail(fmt.Sprintf("maintainers.%d", i), "%q is not a login: name each account, not a team or an address, as in [ann, bo]", typed)
		}
	}
}

// Package lazy compiles patterns when they are first used, so that they add nothing to the program's start.
package lazy

import (
	"regexp"
	"sync"
)

// Pattern gives its regular expression, which is compiled once.
type Pattern func() *regexp.Regexp

// Compile puts regexp.MustCompile off.
func Compile(expr string) Pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

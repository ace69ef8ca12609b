// Package lazy puts off work until its result is first used, so that starting the program does not pay for it.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp returns a function that gives a compiled regular expression. That function panics if the source is not one.
func Regexp(source string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })
}

package db

import (
	"strings"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/lazy"
)

var (
	// reference matches a variable that has not been substituted.
	reference = lazy.Regexp(`\$\{[^}]*\}|%%[^%]+%%`)
	// unknownName matches a URL in which a variable stands for the kind of database, or for the name of an option.
	unknownName = lazy.Regexp(`^(jdbc:)?[^:]*\x00|[?&;][^=&;]*\x00`)
)

// CheckFeatures is Check for a URL in which some variables have no value yet. It reports only what no values could put
// right: a kind of database, or an option, that is not supported.
func (c Config) CheckFeatures() error {
	c.URL = reference().ReplaceAllLiteralString(c.URL, "\x00")
	if unknownName().MatchString(c.URL) {
		return nil
	}
	c.URL = strings.ReplaceAll(c.URL, "\x00", "1") // which will do for a host, a port and a name
	err := c.Check(func(string) {})
	if problems := flow.ProblemsOf(err); len(problems) > 0 && problems[0].Feature != "" {
		return err
	}
	return nil
}

package db

import (
	"maps"
	"slices"
	"strings"

	"gooseneck/internal/base/lazy"
)

// securityWords are in the name of every option that protects a connection or routes it, even a misspelt one.
var securityWords = lazy.Regexp(
	`(?i)ssl|tls|secur|trust|cert|key|crypt|auth|pass|credential|kerberos|principal|gss|jaas|sspi|spnego|rsa|socks|proxy|factory|host`)

// DropInertOptions removes from a JDBC URL the options that only tune a Java driver, or that it does not know. Java's
// drivers ignore those, so Kettle's files are full of them. An option stays if its name speaks of security, or if matters says so.
func (a Address) DropInertOptions(matters func(name string) bool) {
	if !a.IsJDBC {
		return
	}
	maps.DeleteFunc(a.Options, func(name string, values []string) bool {
		mayBeInPassword := values[0] == ""
		return !mayBeInPassword && !securityWords().MatchString(name) && !matters(name)
	})
}

// HasName reports whether a list of options has a name, in any case.
func HasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(each string) bool { return strings.EqualFold(each, name) })
}

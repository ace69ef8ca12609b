package engine

import (
	"strings"

	"gooseneck/internal/base/lazy"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/base/vars"
)

var anyReference = lazy.Regexp(`\$\{[^}]*\}|%%[^%]+%%`)

// isPartOfSecret reports whether the name of an undefined variable may be a piece of a password, as in ab%%cd%%ef.
// That is so if it stands amid plain text in a secret setting, in a secret variable or in a URL's password.
func isPartOfSecret(name string, p *setting.Property, text string, used map[string]vars.Variable) bool {
	if vars.IsSecret(name) { // it is meant as a variable
		return false
	}
	const mark = "\x00"
	marker := strings.NewReplacer("${"+name+"}", mark, "%%"+name+"%%", mark)
	found := false
	examineSecret := func(secret string) string {
		found = found || strings.Contains(secret, mark) && strings.Trim(secret, mark) != ""
		return secret
	}
	examine := func(text string, isSecret bool) {
		text = anyReference().ReplaceAllString(marker.Replace(text), "")
		if isSecret {
			examineSecret(strings.TrimPrefix(text, vars.ObfuscatedPrefix))
		} else {
			vars.ReplaceInURLs(text, examineSecret)
		}
	}
	examine(text, p.Secret)
	for usedName, variable := range used {
		examine(variable.Value, vars.IsSecret(usedName))
	}
	return found
}

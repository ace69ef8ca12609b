package convert

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	notInName = lazily(`[^A-Z0-9]+`)
	// onlyReferences is a text that holds nothing of its own.
	onlyReferences = lazily(`^\s*(\$\{[^}:]*(:-)?\}|%%[^%]+%%)*\s*$`)
	// inCode has one group for each way of spelling the value: PASSWORD 'x', token = "x", and PGPASSWORD=x.
	inCode = lazily(`(?i)(?:passw(?:or)?d|pwd|secret|token|api_?key|identified\s+by)(?:['"]?\s*[=:]\s*|\s+)` +
		`(?:'([^'\s](?:[^'\n]|'')*)'|"([^"\s][^"\n]*)")|passw(?:or)?d=([^\s'"$%?:;&][^\s'";&]*)`)
)

// Password is one that a file spells out.
type Password struct {
	Text     string
	Variable string // a name for one that could hold it
	// Optional marks a database's, which may have other sources, such as ~/.pgpass.
	Optional bool
}

// ReplacePasswords puts what replace returns in the place of each password that is a setting's value or part of a URL.
func ReplacePasswords(file *flow.Pipeline, replace func(Password) string) {
	swap := func(text, name string, optional bool) string {
		if onlyReferences().MatchString(text) {
			return text
		}
		return replace(Password{text, strings.Trim(notInName().ReplaceAllString(strings.ToUpper(name), "_"), "_"), optional})
	}
	inSettings := func(owner string, optional bool) func(*setting.Property, *setting.Node) {
		return func(p *setting.Property, scalar *setting.Node) {
			if p.Secret || strings.HasPrefix(scalar.Text, vars.ObfuscatedPrefix+"2be98") {
				scalar.Text = swap(scalar.Text, owner+"_"+p.Key, optional)
			}
			scalar.Text = vars.ReplaceInURLs(scalar.Text, func(password string) string {
				return swap(password, owner+"_password", optional)
			})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(file.Connections)) {
		setting.Visit(file.Connections[name], db.Config{}, inSettings(name, true))
	}
	for _, param := range file.Params {
		text := param.Default
		if text == nil {
			continue
		}
		if vars.IsSecret(param.Name) || strings.HasPrefix(*text, vars.ObfuscatedPrefix) || vars.MaskURLs(*text) != *text {
			*text = swap(*text, param.Name, false)
		}
	}
	for _, step := range file.Steps {
		setting.Visit(step.Settings, engine.NewSettings(step.Type, file.IsJob), inSettings(step.Name, false))
		eachNamedValue(step.Settings, "", func(name string, value *setting.Node) {
			if vars.IsSecret(name) {
				value.Text = swap(value.Text, name, false)
			}
		})
	}
}

// eachNamedValue finds the values of variables, parameters and constants, which go by a name beside or above them.
func eachNamedValue(n *setting.Node, key string, visit func(name string, value *setting.Node)) {
	if n == nil {
		return
	}
	if name := n.Get("name"); name != nil {
		key = name.Text
	}
	if given := n.Get("value"); given != nil && given.Kind == setting.Scalar {
		visit(key, given)
	}
	for _, item := range n.Items {
		eachNamedValue(item, "", visit)
	}
	for _, entry := range n.Entries {
		eachNamedValue(entry.Value, entry.Key, visit)
	}
}

// ReplaceInCode puts what replace returns in the place of whatever SQL or a script gives as a password, secret or token.
// It goes by the word before, so it can miss one, or take something else for one.
func ReplaceInCode(code string, replace func(secret string) string) string {
	return inCode().ReplaceAllStringFunc(code, func(match string) string {
		for group := range slices.Chunk(inCode().FindStringSubmatchIndex(match)[2:], 2) {
			if from, to := group[0], group[1]; from >= 0 && !onlyReferences().MatchString(match[from:to]) {
				return match[:from] + replace(match[from:to]) + match[to:]
			}
		}
		return match
	})
}

// withSecretsInCode returns the steps in which ReplaceInCode finds something.
func withSecretsInCode(file *flow.Pipeline) (names []string) {
	for _, step := range file.Steps {
		setting.Visit(step.Settings, engine.NewSettings(step.Type, file.IsJob), func(_ *setting.Property, scalar *setting.Node) {
			if ReplaceInCode(scalar.Text, func(string) string { return "" }) != scalar.Text {
				names = append(names, step.Name)
			}
		})
	}
	return names
}

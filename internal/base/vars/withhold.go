package vars

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// escapings are the ways in which a value can be escaped in SQL.
var escapings = []*strings.Replacer{
	strings.NewReplacer(),
	strings.NewReplacer(`'`, `''`),
	strings.NewReplacer(`'`, `''`, `\`, `\\`),
	strings.NewReplacer(`"`, `""`),
	strings.NewReplacer(`"`, `""`, `\`, `\\`),
	strings.NewReplacer("`", "``"),
}

// withheldMark encloses a secret's placeholder, which is an index in escapings and the name of its variable.
// It cannot occur in SQL.
const withheldMark = "\x00"

func (s *Secrets) addVariable(name, secret string) {
	s.Add(secret)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.names == nil {
		s.names = map[string]string{}
	}
	s.names[secret] = cmp.Or(s.names[secret], name)
}

// Withhold makes SQL safe to store. It replaces the values of secret variables with placeholders, which a Revealer fills.
func (s *Secrets) Withhold(sql string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var pairs []string
	for _, secret := range s.values {
		name := s.names[secret]
		if name == "" || HasReference(secret) { // what it refers to is a secret of its own, if it is one
			continue
		}
		for i, escaping := range slices.Backward(escapings) {
			if escaped := escaping.Replace(secret); i == 0 || escaped != secret {
				pairs = append(pairs, escaped, withheldMark+strconv.Itoa(i)+name+withheldMark)
			}
		}
	}
	return strings.NewReplacer(pairs...).Replace(sql)
}

// Revealer puts back the secrets that Withhold has taken out.
type Revealer struct {
	scope   *Scope
	missing []string
}

// NewRevealer returns one that takes the values from the scope.
func (s *Scope) NewRevealer() *Revealer { return &Revealer{scope: s} }

// Reveal gives the SQL with its secrets. The result is valid only if Err then returns nil.
func (r *Revealer) Reveal(sql string) string {
	pieces := strings.Split(sql, withheldMark)
	for i := 1; i < len(pieces)-1; i += 2 {
		piece := pieces[i]
		if len(piece) < 2 || int(piece[0]-'0') >= len(escapings) {
			continue
		}
		v, defined := r.scope.Get(piece[1:])
		if !defined && !slices.Contains(r.missing, piece[1:]) {
			r.missing = append(r.missing, piece[1:])
		}
		pieces[i] = escapings[piece[0]-'0'].Replace(v.Value)
	}
	return strings.Join(pieces, "")
}

// Err names the secrets that the scope lacks.
func (r *Revealer) Err() error {
	if r.missing == nil {
		return nil
	}
	return fmt.Errorf("%s is secret, so it was not stored; give it again with --var NAME=VALUE, or for env:NAME in the environment",
		strings.Join(r.missing, ", "))
}

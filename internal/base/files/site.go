package files

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/url"
	"path"
	"strings"
	"sync"

	"gooseneck/internal/base/lazy"
	"gooseneck/internal/base/vars"
)

// This file keeps secrets out of names. Names end up in rows, errors, result files and journals, so a System takes the
// password out of a URL when it first sees it, keeps it with the run's secrets, and hands it to the storage in a Site.

// Site is the server that a URL names, and how to log in to it.
type Site struct {
	Scheme         string
	User, Password string
	Host, Port     string // for an object store, Host is the bucket
	// System reads the local files that options name, such as a private key.
	System System
}

// splitLogin cuts a URL at the user and the password, both as they are written. start ends with ://, and end starts with the host.
func splitLogin(name string) (start, user, password, end string) {
	root, _ := splitURL(name)
	start = root[:strings.Index(root, "//")+2]
	at := strings.LastIndex(root, "@")
	if at < 0 {
		return start, "", "", name[len(start):]
	}
	user, password, _ = strings.Cut(root[len(start):at], ":")
	return start, user, password, name[at+1:]
}

// CutPassword cuts a resolved name at the password of its URL, as that is written. It leaves out the colon before the
// password. For a name with none, before is all of it.
func CutPassword(name string) (before, password, after string) {
	if packed, ok := parsePacked(name); ok {
		before, password, after = CutPassword(packed.archive)
		if password == "" {
			return name, "", ""
		}
		return packed.packing + ":" + before, password, after + "!" + packed.member
	}
	if IsLocal(name) {
		return name, "", ""
	}
	start, user, password, end := splitLogin(name)
	if password == "" {
		return name, "", ""
	}
	return start + user, password, "@" + end
}

func parseSite(name string) Site {
	start, user, password, end := splitLogin(name)
	host, _, _ := strings.Cut(end, "/")
	address := url.URL{Host: host}
	return Site{
		Scheme: strings.TrimSuffix(start, "://"), User: unescape(user), Password: unescape(password),
		Host: address.Hostname(), Port: address.Port(),
	}
}

// unescape decodes a part of a URL. Such parts are often pasted together from variables, so a lone % leaves it as it is.
func unescape(text string) string {
	if unescaped, err := url.PathUnescape(text); err == nil {
		return unescaped
	}
	return text
}

func schemeOf(name string) Scheme {
	if IsLocal(name) {
		return Scheme{}
	}
	scheme, _, _ := strings.Cut(name, ":")
	return schemes[scheme]
}

// site returns the site of a resolved URL. A password that the URL lacks is the last that the run has seen for its user and
// host, or else the variable vfs.SCHEME.password.HOST. That must name the host, since a row may name any.
func (s System) site(name string) Site {
	site := parseSite(name)
	site.System = s
	if s.scope == nil || site.User == "" {
		return site
	}
	ofHost := site.Variable("vfs." + site.Scheme + ".password." + site.Host)
	site.Password = s.scope.Reveal(cmp.Or(site.Password, s.scope.Secrets.Kept(site.login()), ofHost))
	site.User = s.scope.Reveal(site.User) // Kettle obfuscates S3's access keys too
	s.scope.Secrets.Add(site.Password)
	return site
}

func (s Site) login() string { return s.Scheme + "://" + s.User + "@" + s.Host + ":" + s.Port }

// Option returns the variable vfs.SCHEME.NAME.HOST, or else vfs.SCHEME.NAME. As in Kettle, NAME may start with a capital.
func (s Site) Option(name string) string {
	for _, ending := range []string{"." + s.Host, ""} {
		for _, spelling := range []string{name, strings.ToUpper(name[:1]) + name[1:]} {
			if text := s.Variable("vfs." + s.Scheme + "." + spelling + ending); text != "" {
				return text
			}
		}
	}
	return ""
}

// PathOption is Option for a file on this machine, such as a private key.
func (s Site) PathOption(name string) (string, error) {
	text := s.Option(name)
	if text == "" {
		return "", nil
	}
	local, err := LocalPath(text)
	if err != nil {
		return "", fmt.Errorf("vfs.%s.%s: %w", s.Scheme, name, err)
	}
	return local, nil
}

// Variable returns the value of a variable, or "". It undoes Kettle's obfuscation of passwords.
func (s Site) Variable(name string) string {
	scope := s.System.scope
	if scope == nil {
		return ""
	}
	variable, _ := scope.Get(name)
	text := scope.Reveal(scope.ExpandMessage(variable.Value))
	if vars.IsSecret(name) {
		scope.Secrets.Add(text)
	}
	return text
}

// FromSetting checks a name that a setting gives, which may be empty. It returns a URL as Resolve does, and any other name as
// it is. Kettle decodes %20 and the like in a URL's path, so its settings are decoded here; the names in rows never are.
func (s System) FromSetting(name string) (string, error) {
	if IsLocal(name) {
		return name, nil
	}
	name, err := s.Resolve(name)
	if err == nil && s.kettle && !schemeOf(name).HasQuery {
		root, rest := splitURL(name)
		name = root + unescape(rest)
	}
	return name, err
}

// conceal takes the secrets out of a URL, if there is a run to keep them. It returns any other name as it is.
func (s System) conceal(name string) string {
	if s.scope == nil || IsLocal(name) {
		return name
	}
	resolved, err := Resolve(name)
	if err != nil {
		return name
	}
	if packed, ok := parsePacked(resolved); ok {
		return packed.within(s.conceal(packed.archive))
	}
	return s.withoutSecrets(resolved)
}

// withoutSecrets returns a resolved URL without its password and, in a run, with placeholders for the secrets in its query.
func (s System) withoutSecrets(name string) string {
	if before, password, after := CutPassword(name); password != "" {
		if s.scope != nil {
			site := parseSite(name)
			s.scope.Secrets.Add(site.Password)
			s.scope.Secrets.Keep(site.login(), site.Password)
		}
		name = before + after
	}
	if s.scope == nil || !schemeOf(name).HasQuery {
		return name
	}
	return replaceParameters(name, func(key, value string) string {
		if !secretParameter().MatchString(key) || value == "" || strings.HasPrefix(value, vars.Masked) {
			return value
		}
		placeholder := placeholderOf(value)
		s.scope.Secrets.Keep(placeholder, value)
		return placeholder
	})
}

// Reveal puts back the secrets of a URL's query.
func (s Site) Reveal(name string) string {
	if s.System.scope == nil {
		return name
	}
	return replaceParameters(name, func(_, value string) string { return cmp.Or(s.System.scope.Secrets.Kept(value), value) })
}

var secretParameter = lazy.Regexp(`(?i)` + vars.SecretNames + `|signature|^(sig|key|auth|code)$`)

// HasSecretQuery reports whether a name is a URL with a token or a signature in its query.
func HasSecretQuery(name string) (found bool) {
	replaceParameters(name, func(key, value string) string {
		found = found || secretParameter().MatchString(key)
		return value
	})
	return found && !IsLocal(name)
}

var placeholderKey = sync.OnceValue(rand.Text)

// placeholderOf differs for each secret, since two URLs may differ in nothing else. The key keeps it from giving a short one away.
func placeholderOf(secret string) string {
	digest := hmac.New(sha256.New, []byte(placeholderKey()))
	digest.Write([]byte(secret))
	return fmt.Sprintf("%s%x", vars.Masked, digest.Sum(nil)[:8])
}

// replaceParameters puts what replace returns in the place of each value of a URL's query.
func replaceParameters(name string, replace func(key, value string) string) string {
	address, query, found := strings.Cut(name, "?")
	if !found {
		return name
	}
	parameters := strings.Split(query, "&")
	for i, parameter := range parameters {
		if key, value, ok := strings.Cut(parameter, "="); ok {
			parameters[i] = key + "=" + replace(key, value)
		}
	}
	return address + "?" + strings.Join(parameters, "&")
}

// identity is the same for the URLs that plainly name one file. With an object store, the user does not matter.
func (s System) identity(name string) string {
	name, err := s.Resolve(name)
	if _, isPacked := parsePacked(name); err != nil || isPacked || IsLocal(name) {
		return name
	}
	site := parseSite(name)
	if schemeOf(name).IsObjectStore {
		site.User = ""
	}
	return site.login() + path.Clean("/"+PathOf(name))
}

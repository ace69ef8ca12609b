package vars

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gooseneck/internal/base/lazy"
)

// Masked stands in for a secret.
const Masked = "********"

// minSecret is the length below which a secret is not looked for inside other text, where it would match by chance
// and so give itself away.
const minSecret = 4

// SecretNames is a regular expression for the names of secrets, in any case. It means the same in JavaScript.
const SecretNames = `passw|passphrase|pwd|secret|token|credential|authorization|(api|access|private)[_.-]?key|(^|[_.-])pass($|[_.-])`

var (
	secretName = lazy.Regexp("(?i)" + SecretNames)
	inUserInfo = lazy.Regexp(`(://[^/:@\s]*:)(\S+)(@[^@\s]*)`)
	inOptions  = lazy.Regexp(`(?i)([?&;][\w.+]*(?:password|pwd)=)(\{(?:[^}]|\}\})*\}|[^&;\s]+)()`)
	inThin     = lazy.Regexp(`(oracle:thin:[^/@\s]+/)(\S+)(@[^@\s]*)`)
)

// IsSecret reports whether a variable is named like a password, secret or token.
func IsSecret(name string) bool { return secretName().MatchString(name) }

// Secrets remembers the secret values that a run has used. It is safe for concurrent use.
type Secrets struct {
	mu     sync.RWMutex
	values []string          // longest first, so that one that holds another is masked whole
	names  map[string]string // for a value, the variable that had it
	logins map[string]string // what was taken out of files' URLs, by what stands for it
}

// Add remembers a secret.
func (s *Secrets) Add(secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(secret) >= minSecret && !slices.Contains(s.values, secret) {
		s.values = append(s.values, secret)
		slices.SortFunc(s.values, func(a, b string) int { return len(b) - len(a) })
	}
}

// Keep stores a secret that was taken out of a URL, for Kept to return.
func (s *Secrets) Keep(key, secret string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.logins == nil {
		s.logins = map[string]string{}
	}
	s.logins[key] = secret
}

// Kept returns what Keep has stored under a key in this run, or "".
func (s *Secrets) Kept(key string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.logins[key]
}

// Within returns the remembered secrets that occur in data.
func (s *Secrets) Within(data []byte) []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.DeleteFunc(slices.Clone(s.values), func(secret string) bool { return !bytes.Contains(data, []byte(secret)) })
}

// Mask hides every remembered secret in text, and the password of any URL.
func (s *Secrets) Mask(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, secret := range s.values {
		text = strings.ReplaceAll(text, secret, Masked)
	}
	return MaskURLs(text)
}

// MaskURLs hides the password of any URL in text.
func MaskURLs(text string) string {
	return ReplaceInURLs(text, func(string) string { return Masked })
}

// ReplaceInURLs puts what replace returns in the place of the password of any URL in text.
func ReplaceInURLs(text string, replace func(password string) string) string {
	if !strings.Contains(text, "://") && !strings.Contains(text, "oracle:thin:") {
		return text
	}
	for _, pattern := range []*regexp.Regexp{inUserInfo(), inOptions(), inThin()} {
		text = pattern.ReplaceAllStringFunc(text, func(match string) string {
			parts := pattern.FindStringSubmatch(match)
			return parts[1] + replace(parts[2]) + parts[3]
		})
	}
	return text
}

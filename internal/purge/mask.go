package purge

import (
	"regexp"
	"sync"

	"gooseneck/internal/base/vars"
)

// masked stands for a secret in a plan or a receipt.
const masked = "***"

var (
	// secretColumn adds to the names that mark a variable as secret. It is matched against a name in snake case.
	secretColumn = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(^|_)(pw|hash|digest|salt|crypt|encrypted|t?otp|pin|cv[vc]|ssn|iban)($|_)|` +
			`(card|account)_?(number|no)|credit_?card|(activation|auth|recovery|reset|session)_?(key|code)`)
	})
	// passwordHash matches the start of the usual formats: those of crypt, bcrypt and argon2, Django's, and SCRAM's.
	passwordHash = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\$(\d\w?|[PHSy]|argon2\w*|scrypt|pbkdf2[\w-]*|wp)\$|(pbkdf2_\w+|argon2|bcrypt\w*|SCRAM-SHA-\d+)\$)`)
	})
)

// withheldSecret matches what vars.Secrets.Withhold leaves in place of a secret.
var withheldSecret = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x00[^\x00]*\x00") })

// maskSecrets hides the values of secret variables in a text. Unlike Mask alone, it also finds one that was quoted for SQL.
func maskSecrets(secrets *vars.Secrets, text string) string {
	return secrets.Mask(withheldSecret().ReplaceAllString(secrets.Withhold(text), masked))
}

// looksSecret reports whether a value should not be shown, to checkGuards by its column's name or by its own form.
func looksSecret(column, text string) bool {
	name := snakeCase(column)
	return vars.IsSecret(name) || secretColumn().MatchString(name) || passwordHash().MatchString(text)
}

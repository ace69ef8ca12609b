package remote_test

import (
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

// The addresses follow the grammar of RFC 5322, with the letters that RFC 6531 adds.
func TestValidateEmailKnowsTheFormsOfAnAddress(t *testing.T) {
	for address, want := range map[string]string{
		"first.last+tag@mail.example.com": "true|NULL",
		`"two words"@example.com`:         "true|NULL",
		"zoë@bücher.example":              "true|NULL",
		"ann@[192.0.2.1]":                 "true|NULL",
		"two..stops@example.com":          "false|Malformed address two..stops@example.com!",
		"ann@-example.com":                "false|Malformed address ann@-example.com!",
		"a@b@example.com":                 "false|Malformed address a@b@example.com!",
		"":                                "false|Email address is empty!",
	} {
		pipeline := "steps: [data_grid: {fields: [to], rows: [['" + address + "']]}, validate_email: {field: to, reason_field: why}]"
		steptest.Run(t, pipeline, engine.Options{}).WantRows(t, "validate_email", address+"|"+want)
	}
}

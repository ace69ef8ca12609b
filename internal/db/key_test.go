package db

import (
	"strings"
	"testing"

	"gooseneck/internal/base/value"
)

func FuzzCanonicalKeysAreSettled(f *testing.F) {
	for _, text := range []string{"-012.50", "1e3", "yes", "2024-02-29T13:05:09.5+01:00", "13:05", "{0123456789ABCDEF0123456789abcdef}"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for kind := KindInteger; kind <= KindUUID && strings.TrimSpace(text) != ""; kind++ {
			canonical, err := canonicaliser(value.NewField("key", value.String), Term{Column{Kind: kind, Scale: 2}, Equal}, false)
			if err != nil {
				t.Fatal(err)
			}
			key, err := canonical(text)
			if err != nil {
				continue
			}
			// A key that has been widened, or moved to another year, may itself be refused.
			if again, err := canonical(key); err == nil && again != key || kind <= KindFloat32 && !IsNumber(key) {
				t.Fatalf("as kind %d, %q is %q, and that is %q", kind, text, key, again)
			}
		}
	})
}

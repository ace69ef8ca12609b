package db_test

import (
	"encoding/json"
	"testing"

	"gooseneck/internal/db"
)

// A stored run holds each key's condition as SQL spells it, and must read back the same.
func TestConditionSpellings(t *testing.T) {
	for stored, name := range map[db.Condition]string{
		"": "", "=": "=", "<>": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">=", "like": "like", "not like": "not_like",
		"between": "between", "is null": "missing", "is not null": "present",
	} {
		if got := stored.Name(); got != name {
			t.Errorf("%q is named %q, want %q", stored, got, name)
		}
		for _, written := range []any{stored, name} {
			data, err := json.Marshal(written)
			if err != nil {
				t.Fatal(err)
			}
			var read db.Condition
			if err := json.Unmarshal(data, &read); err != nil || read != stored {
				t.Errorf("%s is read as %q, %v; want %q", data, read, err, stored)
			}
		}
	}
	if err := new(db.Condition).UnmarshalText([]byte("contains")); err == nil {
		t.Error("an operator that no database step applies was accepted")
	}
}

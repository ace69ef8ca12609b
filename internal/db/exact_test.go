package db

import "testing"

func TestDecimalsCountAsIfTheNumberWereWrittenOut(t *testing.T) {
	for text, want := range map[string]int{
		"1.250": 2, "1e-5": 5, " 1.25E1": 1, "1.5e3": 0, "100e-2": 0, "0e-9": 0, "10:00:00.120 CET": 2,
	} {
		if got := decimalsOf(text); got != want {
			t.Errorf("%q has %d decimals, want %d", text, got, want)
		}
	}
}

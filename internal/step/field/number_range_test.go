package field_test

import (
	"testing"

	"gooseneck/internal/testkit/steptest"
)

func TestNumberRange(t *testing.T) {
	steptest.OnGrid(t, map[string]string{
		`number_range: {field: n, to: x, default: '?', ranges: [{min: 7, value: high}, {min: 0, below: 7.5, value: mid}, {below: -2, value: low}]}`: `a-1|7|high,mid ; É b|-2|? ; NULL|NULL|?`,
	})
}

package field_test

import (
	"testing"

	"gooseneck/internal/testkit/steptest"
)

func TestSetValues(t *testing.T) {
	steptest.OnGrid(t, map[string]string{
		`set_values: [{field: s, from_field: n}, {field: n, value: '1,000', format: '#,##0'}]`: `7|1000 ; -2|1000 ; NULL|1000`,
		`set_values: [{field: s, from_field: n, value: x}]`:                                    `!not both`,
	})
}

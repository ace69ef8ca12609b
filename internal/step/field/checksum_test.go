package field_test

import (
	"testing"

	"gooseneck/internal/testkit/steptest"
)

func TestChecksum(t *testing.T) {
	steptest.OnGrid(t, map[string]string{
		`checksum: {to: x, algorithm: adler32, fields: s, separator: ''}`: `a-1|7|28377280 ; É b|-2|88932815 ; NULL|NULL|1`,
		`checksum: {to: x, algorithm: md5}`:                               `a-1|7|b6818495b35f6c2a7209bc8fce0a46d5 ; É b|-2|7e1013a4c21e8e1f89022225516e1430 ; NULL|NULL|b99834bc19bbad24580b3adfa04fb947`,
	})
}

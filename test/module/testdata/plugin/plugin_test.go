package plugin

import (
	"strings"
	"testing"

	"gooseneck/steptest"
)

func TestStars(t *testing.T) {
	result := steptest.Run(t, `
steps:
  - countdown: 2
  - {stars: n, on_error: rejects}
  - {name: rejects, dummy: {}}`, nil)
	result.WantRows(t, "stars", "2|**", "1|*")
	result.WantRows(t, "rejects", "0")

	steptest.Run(t, "steps: [countdown: 1, stars: n]", nil).WantError(t, "0 is not from 1 to 5")
}

func TestIsEven(t *testing.T) {
	const job = `
params: {N: }
entries:
  - is_even: ${N}
  - log: it is even`
	if even := steptest.Run(t, job, map[string]string{"N": "4"}); even.Err != nil || !strings.Contains(even.Log, "it is even") {
		t.Errorf("with 4: %v\n%s", even.Err, even.Log)
	}
	steptest.Run(t, job, map[string]string{"N": "3"}).WantError(t, "the job ended in failure")
}

package cluster

import (
	"reflect"
	"strings"
	"testing"

	"gooseneck/internal/engine"
)

// Gob passes over a field whose name it does not know, so a renamed field would be lost without an error.
func TestStoredFieldsKeepTheirNames(t *testing.T) {
	for _, c := range []struct {
		stored any
		names  string // in the first release
	}{
		{Request{}, "Name Path Checksum Dir Params Vars Args Verbose Limits"},
		{Failure{}, "Reason Invalid"},
		{storedJobResult{}, "OK Cancelled Halt Receipts"},
		{invocation{}, "Standing Source Logs TableLog Rows Aborted Caller Start"},
		{engine.JobState{}, "Vars Assigned Params Args Narrate Started Record Lineage"},
		{checkpoint{}, "Divided Began Afresh Ended Delete Result Applied"},
		{endedStep{}, "Step Copy GivesRows Rows Files Assigned"},
		{storedTaskResult{}, "Verdict Frame Assigned"},
		{storedOutput{}, "Outcome Stopped Repeats Frame Spread"},
		{storedRuns{}, "Division Count InOrder Start Sum"},
		{storedTemplate{}, "FrameName Frame PerRow InOrder Callee KeepsRows Log Rows Count"},
		{outcomeData{}, "Lines Rows Files Assigned"},
	} {
		for name := range strings.FieldsSeq(c.names) {
			if _, found := reflect.TypeOf(c.stored).FieldByName(name); !found {
				t.Errorf("%T has lost its field %s", c.stored, name)
			}
		}
	}
}

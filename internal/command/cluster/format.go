package cluster

import (
	"bytes"
	"encoding/gob"

	"gooseneck/internal/engine"
	"gooseneck/internal/entry/program"
	"gooseneck/internal/purge/record"
)

// The files of a job are in gob, which identifies a field by its name and has no tags. So the field names of every stored
// type are part of the format, and must not change. Where the code uses other names, the stored form is in this file.

func encode(v any) ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(v)
	return encoded.Bytes(), err
}

func decode(data []byte, into any) error { return gob.NewDecoder(bytes.NewReader(data)).Decode(into) }

type storedJobResult struct {
	OK, Cancelled bool
	Halt          Failure
	Receipts      []record.Receipt
}

func (r Result) stored() storedJobResult {
	return storedJobResult{r.OK, r.Cancelled, r.Failure, r.Receipts}
}

func (s storedJobResult) loaded() Result { return Result{s.OK, s.Cancelled, s.Halt, s.Receipts} }

type storedTaskResult struct {
	Verdict  storedOutput
	Frame    string
	Assigned engine.Assignments
}

type storedOutput struct {
	Outcome          engine.Outcome
	Stopped, Repeats bool
	Frame            string
	Spread           *storedRuns
}

func (r taskResult) stored() *storedTaskResult {
	o := r.Output
	return &storedTaskResult{storedOutput{o.Outcome, o.Stopped, o.Repeats, o.Invocation, o.Runs.stored()}, r.Invocation, r.Assigned}
}

func (s *storedTaskResult) loaded() *taskResult {
	v := s.Verdict
	output := taskOutput{Outcome: v.Outcome, Stopped: v.Stopped, Repeats: v.Repeats, Invocation: v.Frame, Runs: v.Spread.loaded()}
	return &taskResult{output, s.Frame, s.Assigned}
}

// storedRuns is a runsState before its first run.
type storedRuns struct {
	Division   ref
	Count      int
	InOrder    bool
	Start, Sum engine.Outcome
}

func (r *runsState) stored() *storedRuns {
	if r == nil {
		return nil
	}
	return &storedRuns{r.Template, r.Count, r.InOrder, r.Start, r.Sum}
}

func (s *storedRuns) loaded() *runsState {
	if s == nil {
		return nil
	}
	return &runsState{Template: s.Division, Count: s.Count, InOrder: s.InOrder, Start: s.Start, Sum: s.Sum}
}

type storedTemplate struct {
	FrameName       string
	Frame           invocation
	PerRow, InOrder bool
	Callee          fileSnapshot
	KeepsRows       bool
	Log             program.LogCopy
	Rows            []storedRows
	Count           int
}

func (r runTemplate) stored() storedTemplate {
	return storedTemplate{r.InvocationName, r.Invocation, r.PerRow, r.InOrder, r.Callee, r.KeepsRows, r.Log, r.Rows, r.Count}
}

func (s storedTemplate) loaded() runTemplate {
	return runTemplate{s.FrameName, s.Frame, s.PerRow, s.InOrder, s.Callee, s.KeepsRows, s.Log, s.Rows, s.Count}
}

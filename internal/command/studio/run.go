package studio

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/command/supervise"
	"gooseneck/internal/engine"
	"gooseneck/internal/purge/record"
)

const (
	keptRows       = 1000 // of each step
	maxPreviewRows = 100_000
	maxPageRows    = 500
	maxCellBytes   = 2000
)

type starting struct {
	draft
	Preview string `json:"preview"` // a step; "" is a real run
	Rows    int    `json:"rows"`
}

func (c *call) start(request starting) (id string, err error) {
	l, err := c.load(request.draft)
	if err != nil {
		return "", err
	}
	l.options.Preview = request.Preview
	if request.Preview != "" {
		if request.Rows < 1 || request.Rows > maxPreviewRows {
			return "", fmt.Errorf("a preview shows from 1 to %d rows", maxPreviewRows)
		}
		needed := l.file.Upstream(request.Preview)
		l.faults = slices.DeleteFunc(l.faults, func(p flow.Problem) bool { return p.Step != "" && p.Step != request.Preview && !needed[p.Step] })
	}
	if err := l.faults.Err(); err != nil {
		return "", err
	}
	run, err := c.runs.Start(context.WithoutCancel(c.ctx), supervise.Request{
		File: l.file, Options: l.options, Rows: keptRows, PreviewRows: request.Rows, Deletes: c.superviseDeletes,
	})
	if err != nil {
		return "", err
	}
	return run.ID, nil
}

type aboutRun struct {
	Run  string `json:"run"`
	Call int    `json:"call"` // which of its files
}

func (c *call) find(request aboutRun) (*supervise.Run, *supervise.File, error) {
	if run := c.runs.Find(request.Run); run != nil {
		for _, file := range run.Files() {
			if file.ID == request.Call {
				return run, file, nil
			}
		}
	}
	return nil, nil, errors.New("the results of that run are no longer kept")
}

type asking struct {
	aboutRun
	After int  `json:"after"` // the last line of the log that the browser has
	Chart bool `json:"chart"`
}

type calledFile struct {
	supervise.Call
	State engine.State `json:"state"`
}

type runStatus struct {
	supervise.Status
	Ended    bool                `json:"ended"` // the whole run has
	Calls    []calledFile        `json:"calls"`
	Log      []supervise.Line    `json:"log"`
	Points   []supervise.Point   `json:"points"`
	Question *supervise.Question `json:"question"`
	Receipts masked              `json:"receipts"`
}

func (c *call) status(request asking) (answer runStatus, err error) {
	run, file, err := c.find(request.aboutRun)
	if err != nil {
		return answer, err
	}
	answer.Ended = run.HasEnded() // first, so that all that follows is final if it says so
	answer.Status, answer.Log, answer.Question = file.Status(), run.Log(request.After), run.Question()
	answer.Calls, answer.Points, answer.Receipts = []calledFile{}, []supervise.Point{}, receiptsOf(run)
	if request.Chart {
		answer.Points = file.Points()
	}
	for _, other := range run.Files() {
		if other.Caller == file.ID {
			called := calledFile{other.Call, other.Status().State}
			called.Path = c.folder.name(called.Path)
			answer.Calls = append(answer.Calls, called)
		}
	}
	return answer, nil
}

type paging struct {
	aboutRun
	Step string `json:"step"`
	From int    `json:"from"`
}

type rowsPage struct {
	supervise.Page
	Total int `json:"total"`
}

func (c *call) rows(request paging) (answer rowsPage, err error) {
	run, file, err := c.find(request.aboutRun)
	if err != nil {
		return answer, err
	}
	sample := file.Sample(request.Step)
	if sample == nil {
		sample = &supervise.Sample{} // of a step that was added since
	}
	answer.Total = sample.Len()
	answer.Page = sample.Page(request.From, maxPageRows, run.Secrets())
	for _, row := range answer.Rows {
		for _, text := range row {
			if text != nil && len(*text) > maxCellBytes {
				*text = strings.ToValidUTF8((*text)[:maxCellBytes], "") + "…"
			}
		}
	}
	return answer, nil
}

func (c *call) stop(request aboutRun) (nothing, error) {
	run, _, err := c.find(request)
	if err == nil {
		run.Stop()
	}
	return nothing{}, err
}

type answering struct {
	aboutRun
	Question string `json:"question"`
	Yes      bool   `json:"yes"`
}

func (c *call) answer(request answering) (nothing, error) {
	run, _, err := c.find(request.aboutRun)
	if err == nil {
		run.Answer(request.Question, request.Yes)
	}
	return nothing{}, err
}

type pastRun struct {
	ID      string        `json:"id"`
	Name    string        `json:"name"`
	Started time.Time     `json:"started"`
	Elapsed time.Duration `json:"elapsed_ns"`
	State   engine.State  `json:"state"`
}

type history struct {
	Runs    []pastRun         `json:"runs"` // of this studio, the latest first
	Deletes []record.Overview `json:"deletes"`
}

func (c *call) history(nothing) (answer history, err error) {
	answer.Runs = []pastRun{}
	for _, run := range slices.Backward(c.runs.Runs()) {
		file := run.Outermost()
		if !run.IsPreview() {
			status := file.Status()
			answer.Runs = append(answer.Runs, pastRun{run.ID, c.folder.name(file.Path), run.Started, status.Elapsed, status.State})
		}
	}
	answer.Deletes, err = c.deletes()
	return answer, err
}

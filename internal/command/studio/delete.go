package studio

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"gooseneck/internal/base/vars"
	"gooseneck/internal/command/supervise"
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/purge"
	"gooseneck/internal/purge/record"
)

// deletes returns the latest of the recorded runs, whichever program ran them.
func (c *call) deletes() ([]record.Overview, error) {
	const shown = 100
	runs, err := record.StoreIn(c.config.Home).List()
	overviews := []record.Overview{}
	for _, run := range slices.Backward(runs[max(len(runs)-shown, 0):]) {
		overviews = append(overviews, run.Overview())
	}
	return overviews, err
}

type undoRequest struct {
	Run       string `json:"run"`
	Confirmed bool   `json:"confirmed"`
	// The record holds no password. It comes from the open file's connection to the same database, or from the user.
	Draft    *draft `json:"draft"`
	Password string `json:"password"`
}

type undoResult struct {
	Pending map[string]map[string]int64 `json:"pending,omitzero"` // rows by database and table, until confirmed
	Receipt json.RawMessage             `json:"receipt"`
	// Shortfall says in what way the database is not as it was before the run.
	Shortfall string `json:"shortfall,omitempty"`
}

var errUnconfirmed = errors.New("the undo is not confirmed")

func (c *call) undo(request undoRequest) (answer undoResult, err error) {
	run, err := record.StoreIn(c.config.Home).Find(request.Run)
	if err != nil {
		return answer, err
	}
	if err := run.Lock(); err != nil {
		return answer, err
	}
	defer run.Close()
	c.secrets.Add(request.Password)
	known, scope := c.connectionsOf(request.Draft)
	undo := purge.RunUndo{
		Environment: purge.Environment{Vars: scope},
		Connect: func(ctx context.Context, config db.Config) (*db.Conn, error) {
			if given, found := known[config.Place()]; found {
				config.URL, config.User, config.Password = given.URL, given.User, given.Password
			}
			config.Password = cmp.Or(request.Password, config.Password)
			return db.Open(ctx, config)
		},
		Confirm: func(pending map[string]map[string]int64) error {
			if request.Confirmed {
				return nil
			}
			answer.Pending = pending
			return errUnconfirmed
		},
	}
	receipt, err := undo.Execute(c.ctx, run)
	answer.Receipt = supervise.MaskedJSON(receipt, c.secrets)
	if errors.Is(err, errUnconfirmed) {
		return answer, nil
	}
	if shortfall := receipt.Shortfall(); shortfall != nil {
		answer.Shortfall = shortfall.Error()
	}
	return answer, err
}

// connectionsOf returns, by their places, the databases of a draft that can be resolved. It also gives the draft's
// variables, or nil.
func (c *call) connectionsOf(d *draft) (map[string]db.Config, *vars.Scope) {
	known := map[string]db.Config{}
	if d == nil {
		return known, nil
	}
	program, file, err := c.compileConnections(*d)
	if err != nil { // it need have nothing to do with the run
		return known, nil
	}
	names := slices.Sorted(maps.Keys(file.Connections))
	for _, step := range file.Steps {
		if connection := step.Settings.Get("connection"); connection != nil && engine.Lookup(step.Type) != nil {
			names = append(names, connection.Text)
		}
	}
	for _, name := range names {
		if config, err := program.Database(name); err == nil {
			known[config.Place()] = config
		}
	}
	return known, program.Scope()
}

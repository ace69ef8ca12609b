// Package host has the services that every program which runs files gives to the engine.
package host

import (
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/runlog"
	"gooseneck/internal/load/kettle"
	"gooseneck/internal/purge"
	"gooseneck/internal/purge/record"
)

// Services returns services that write log tables, log the course of the run, resolve JNDI sources, and record
// deletes without asking. The connections may be nil.
func Services(connections *db.Cache) engine.Services {
	return engine.Services{
		Connections:       connections,
		ResolveConnection: kettle.ResolveJNDI,
		Deletes:           &purge.Supervisor{Store: record.DefaultStore(), LogsReceipts: true},
		Watchers:          []engine.Watcher{runlog.Tables, runlog.Narrator},
	}
}

// Package host has the services that every program which runs files gives to the engine.
package host

import (
	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/runlog"
	"gooseneck/internal/load/kettle"
)

// Services returns services that write log tables, log the course of the run and resolve JNDI sources.
// The connections may be nil.
func Services(connections *db.Cache) engine.Services {
	return engine.Services{
		Connections:       connections,
		ResolveConnection: kettle.ResolveJNDI,
		Watchers:          []engine.Watcher{runlog.Tables, runlog.Narrator},
	}
}

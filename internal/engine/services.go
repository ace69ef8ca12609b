package engine

import (
	"gooseneck/internal/db"
	"gooseneck/internal/purge"
)

// Services are what the program around a run lends to its steps and entries, and to those of every file that it calls.
type Services struct {
	// Connections keeps idle connections for reuse. If it is nil, each one is closed after use.
	Connections *db.Cache
	// Deletes confirms and records the run's deletes.
	Deletes *purge.Supervisor
	// Watcher, if not nil, follows the run.
	Watcher Watcher
	// Callable, if not nil, says which files the run may call.
	Callable func(path string) bool
}

// Package cluster runs jobs on Temporal. Workflows decide which entry is next, and workers do the entries and their rows as
// activities, which are called tasks here.
//
// Temporal's history holds only the names of entries, how each ended, and references to data. Everything else that passes
// between workers, such as variables, rows and log lines, is kept in the job's folder inside the shared state folder.
//
// These terms are used throughout:
//
//   - An invocation is one run of one job file: the outermost, or one that an entry has called.
//   - A run is one execution of an entry's pipeline, job or command. An entry with per_row has a run for each row.
//   - A task is one activity, such as doing an entry or one of its runs. An attempt is one worker's try at a task.
//   - A checkpoint is what an attempt writes to its task's file, so that a later attempt knows how far it came.
package cluster

package flow

// Logging says what a run records of itself in databases.
type Logging struct {
	Tables   []LogTable        `setting:"short" doc:"The tables to write to. They must exist."`
	Counters map[string]string `role:"verbatim" doc:"For each of read, written, updated, input, output and rejected, the step whose count is the pipeline's."`
}

// LogTable is one of Kettle's log tables.
type LogTable struct {
	Of         LogKind           `default:"run" doc:"What a row is about: the run, each of its steps or entries, or its position in the tree of files that call each other."`
	Connection string            `setting:"required" role:"connection" doc:"The name of a connection, or a URL."`
	Schema     string            `doc:"The schema that holds the table."`
	Table      string            `setting:"required" doc:"The table."`
	Columns    map[string]string `setting:"required" doc:"The column for each fact to record, such as id, name, status, errors, logdate or log."`
	KeepDays   float64           `doc:"Deletes this file's rows once they are this many days old. 0 keeps them."`
}

// LogKind is what the rows of a log table are about.
type LogKind string

// The kinds of log table.
const (
	LogRun     LogKind = "run"
	LogSteps   LogKind = "steps"
	LogChannel LogKind = "channel"
)

// Choices lists the kinds of log table.
func (LogKind) Choices() []string {
	return []string{string(LogRun), string(LogSteps), string(LogChannel)}
}

package execute

import (
	"fmt"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/kit/dbstep"
	"gooseneck/internal/load/kettle"
)

// Scripting is the part of a step's settings that splits scripts, and counts what they do.
type Scripting struct {
	OneStatement  bool   `setting:"advanced" doc:"Sends a script whole, without splitting it."`
	UpdatedField  string `setting:"advanced" doc:"A field to add, with the number of rows that UPDATE statements matched."`
	InsertedField string `setting:"advanced" doc:"The same for INSERT."`
	DeletedField  string `setting:"advanced" doc:"The same for DELETE."`
	ReadField     string `setting:"advanced" doc:"The same for the rows of SELECT."`
}

func readCounts(m *kettle.Map) {
	m.Literal("updated_field", "update_field")
	m.Literal("inserted_field", "insert_field")
	m.Literal("deleted_field", "delete_field")
	m.Literal("read_field", "read_field")
}

// rowCounter gives the reader that counts the rows of a query. It is nil for any other statement, which tells its own count.
func rowCounter(verb string, c *dbstep.VerbCounts) db.Reader {
	if verb != "SELECT" {
		return nil
	}
	return db.EachRow(func(db.Row) error {
		c.Add(verb, 1)
		return nil
	})
}

func quoteStatement(l *dbstep.Link, sql string, err error) error {
	return fmt.Errorf("%s: %w", value.Quote(l.Env.Vars.Secrets.Mask(sql)), err)
}

// statements splits a script, unless it is to be sent whole and the server can take that.
func (s Scripting) statements(script string, traits db.Traits) []string {
	statements := traits.Syntax.Statements(script)
	if s.OneStatement && len(statements) > 1 && !traits.SingleStatements {
		return traits.Syntax.Batches(script)
	}
	return statements
}

func (s Scripting) commands(l *dbstep.Link, script string) (commands []db.Command) {
	for _, sql := range s.statements(script, l.Conn.Traits()) {
		commands = append(commands, db.Command{SQL: sql})
	}
	return commands
}

// scriptsOfRows runs the script that each item has as its Text.
func (s Scripting) scriptsOfRows(l *dbstep.Link) *rowScripts {
	commandsOf := func(r *dbstep.Item) ([]db.Command, error) { return s.commands(l, r.Text), nil }
	return &rowScripts{Link: l, commandsOf: commandsOf, quotesSQL: true}
}

func (s Scripting) countFields() [4]string {
	return [...]string{s.UpdatedField, s.InsertedField, s.DeletedField, s.ReadField}
}

func (s Scripting) withCounts(c value.Conventions, in value.Fields) value.Fields {
	for _, name := range s.countFields() {
		if name != "" {
			in = in.With(c.NewField(name, value.Integer))
		}
	}
	return in
}

// addCounts is a task's Output that adds the fields for the counts.
func (s Scripting) addCounts(b *batch.Batch, items []dbstep.Item) (*batch.Batch, error) {
	for i, name := range s.countFields() {
		if name == "" {
			continue
		}
		column := batch.Of(make([]int64, len(items))...)
		for row := range items {
			column.Values[row] = items[row].Counts[i]
		}
		b = b.Append(column)
	}
	return b, nil
}

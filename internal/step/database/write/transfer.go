package write

import (
	"context"

	"gooseneck/internal/engine"
	"gooseneck/internal/kit/dbstep"
)

// isPlainLoad reports whether every row is stored as it comes or else the whole run is rolled back, and nothing needs the rows afterwards.
func (s *tableOutput) isPlainLoad(env *engine.Env) bool {
	return s.Pool != "" && s.Table != "" && s.DateField == "" && s.KeyField == "" && !s.IgnoreErrors && env.OnError == nil &&
		!env.HasOutput && env.Copies == 1
}

// askForQuery has a table_input before this step offer its query, unless a setting could change a value on its way.
func (s *tableOutput) askForQuery(env *engine.Env) {
	if s.isPlainLoad(env) && s.Columns == nil && !env.Conventions.EmptyIsNull && s.Conn.Traits().Transfers && s.Conn.KeepsValues() {
		s.handover = dbstep.AskForHandover(env, "table_input")
	}
}

// transfer stores the rows in the database's own format, and reports whether none can come by the hop afterwards.
func (s *tableOutput) transfer(ctx context.Context, port *engine.Port, offer dbstep.Offer) (done bool, err error) {
	err = s.WithConn(func() error {
		to, err := s.describe(ctx)
		if err != nil {
			return err
		}
		transfer, err := s.Conn.PlanTransfer(ctx, offer.Source, to.Match.Table, to.Columns)
		if err != nil || transfer == nil {
			return err
		}
		done = offer.Feed == nil
		if err := s.ensureEmpty(ctx, to.Match.Table); err != nil {
			return err
		}
		s.isEmptied = true
		return transfer(ctx, func(rows int64) {
			s.transferred += rows
			offer.Count(rows)
			port.CountRead(int(rows))
			port.CountWritten(int(rows))
			s.NoteWritten(port, int(rows))
			s.CountOutput(rows)
		})
	})
	return done, err
}

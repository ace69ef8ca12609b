package read

import (
	"context"
	"sync"

	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/kit/dbstep"
)

// offer lets the next step run the query itself, if it has asked to, and reports whether it has done so. A database that cannot be
// queried in that way offers the rows instead, once the result's columns are known.
func (q *queryRun) offer(ctx context.Context) (isTaken bool, err error) {
	handover, traits := dbstep.HandoverFrom(q.Env), q.Conn.Traits()
	givesAllRows := q.ParametersFrom == "" && !q.EachRow && q.Limit <= 0 && q.Since == nil
	canGive := q.Snapshot != "" && q.Conn.KeepsValues() && (traits.Transfers || traits.Feeds)
	if handover == nil || !givesAllRows || !canGive || q.TakesTurns() {
		handover.Decline()
		return false, nil
	}
	offer := dbstep.Offer{Source: db.Source{Conn: q.Conn}, Count: func(rows int64) {
		q.Env.Input.Add(rows)
		q.port.CountWritten(int(rows))
	}}
	if traits.Feeds {
		q.unanswered = handover
		q.offerRows = func(columns []db.ResultColumn) (*dbstep.Feed, error) {
			offer.Columns = columns
			return handover.OfferRows(ctx, offer)
		}
		return false, nil
	}
	columns, err := q.Conn.Shape(ctx, q.query, 0)
	if err != nil {
		return false, err
	}
	q.offered = true
	if err := q.declare(db.FieldsOf(widenForNaN(columns), q.Conventions)); err != nil {
		return false, err
	}
	offer.Query = q.query
	return handover.OfferQuery(ctx, offer)
}

// Columns implements db.Reader. After the offer of a query, the rows must have the fields that were declared for it.
func (q *queryRun) Columns(describe func() []db.ResultColumn) error {
	if q.offered {
		return q.Collector.Columns(func() []db.ResultColumn { return widenForNaN(describe()) })
	}
	columns := sync.OnceValue(func() []db.ResultColumn { return q.source.WithInstants(describe()) })
	err := q.Collector.Columns(columns)
	if err == nil && q.unanswered != nil {
		q.unanswered = nil
		q.feed, err = q.offerRows(columns())
	}
	return err
}

// isFed reports whether the next step has taken a row as it is. After one that it has not, all go by the hop.
func (q *queryRun) isFed(row db.Row) bool {
	if q.feed != nil && q.feed.Take(row) {
		q.Skip()
		return true
	}
	q.endHandover()
	return false
}

// endHandover tells the next step that no more rows will come, except by the hop.
func (q *queryRun) endHandover() {
	q.unanswered.Decline()
	if q.feed != nil {
		q.feed.Close()
	}
	q.unanswered, q.feed = nil, nil
}

// widenForNaN makes a BigNumber of each Integer column that could hold a NaN.
func widenForNaN(columns []db.ResultColumn) []db.ResultColumn {
	for i := range columns {
		if columns[i].MayBeNaN {
			columns[i].Type = value.BigNumber
		}
	}
	return columns
}

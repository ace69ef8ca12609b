package database

import (
	"context"
	"errors"

	"gooseneck/internal/db"
	"gooseneck/internal/engine"
	"gooseneck/internal/entry/control"
	"gooseneck/internal/load/kettle"
)

func init() {
	engine.RegisterEntry(engine.EntrySpec{
		Type: "check_connections", Title: "Check connections", Category: "Conditions", Harmless: true,
		Doc: "Succeeds if every one of some connections can be opened.",
		Example: `
- check_connections: ["sqlite:shop.db"]`,
		New: func() engine.Entry { return new(checkConnections) },
	})
	kettle.RegisterEntry("CHECK_DB_CONNECTIONS", "check_connections", func(m *kettle.Map) {
		m.List("connections", "connections/connection", func(c *kettle.Map) {
			c.SetNode("connection", c.ConnectionNode("name"))
			c.Cosmetic("waittime")
			if c.GetInt("waitfor", 1) > 0 && c.Get("waitfor") != "" {
				c.Object("hold", func(hold *kettle.Map) {
					hold.Int("for", "waitfor", 0)
					hold.Enum("unit", "waittime", map[string]string{
						"": "milliseconds", "millisecond": "milliseconds", "second": "seconds", "minute": "minutes", "hour": "hours",
					})
				})
			}
		})
	})
}

type checkConnections struct {
	Connections []struct {
		Connection string       `setting:"required,short" role:"connection" doc:"The name of a connection, or a URL."`
		Hold       control.Wait `setting:"advanced" doc:"How long to keep it open."`
	} `setting:"short" doc:"The connections to try."`
}

func (c *checkConnections) Execute(ctx context.Context, env *engine.Env, outcome *engine.Outcome) (bool, error) {
	var faults []error
	for _, each := range c.Connections {
		_, err := Link{each.Connection}.use(ctx, env, func(*db.Conn) (bool, error) { return each.Hold.Execute(ctx, env, outcome) })
		faults = append(faults, err)
	}
	return true, errors.Join(faults...)
}

package studio

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"gooseneck/internal/db"
)

// dialogTimeout is the longest that a dialog waits for a database, a file or a child process.
const dialogTimeout = 20 * time.Second

type browseRequest struct {
	draft
	Connection string       `json:"connection"`
	Table      db.TableName `json:"table,omitzero"`
}

// connected calls look with a new connection, with the variables in the table's name substituted.
func connected[T any](c *call, request browseRequest, look func(context.Context, *db.Conn, db.TableName) (T, error)) (answer T, err error) {
	program, _, err := c.compileConnections(request.draft)
	if err != nil {
		return answer, err
	}
	config, err := program.Database(request.Connection)
	if err != nil {
		return answer, err
	}
	config.ReadOnly = true // or a mere look would run the statements in setup that change data
	ctx, cancel := context.WithTimeout(c.ctx, dialogTimeout)
	defer cancel()
	conn, err := db.Open(ctx, config)
	if err != nil {
		return answer, err
	}
	defer conn.Close()
	expand := program.Scope().ExpandMessage
	name := request.Table
	return look(ctx, conn, db.TableName{Catalog: expand(name.Catalog), Schema: expand(name.Schema), Name: expand(name.Name)})
}

func (c *call) testConnection(request browseRequest) (string, error) {
	return connected(c, request, func(_ context.Context, conn *db.Conn, _ db.TableName) (string, error) {
		return c.secrets.Mask(fmt.Sprintf("Connected to %s (%s).", conn.Config.Place(), conn.Traits().Server)), nil
	})
}

type databaseContents struct {
	Catalog string         `json:"catalog"`
	Schemas []string       `json:"schemas"`
	Tables  []db.TableName `json:"tables"`
}

var systemSchema = lazily(`(?i)^(information_schema|performance_schema|pg_.*|sys)$`)

func (c *call) tables(request browseRequest) (databaseContents, error) {
	return connected(c, request, func(ctx context.Context, conn *db.Conn, name db.TableName) (databaseContents, error) {
		found := databaseContents{Catalog: conn.Traits().Database, Schemas: []string{}}
		// Not every database has this view. There the user types the schema's name.
		query := cmp.Or(conn.Traits().ListSchemas, "SELECT schema_name FROM information_schema.schemata ORDER BY 1")
		schemas, _ := db.Texts(ctx, conn, query)
		for _, row := range schemas {
			if !systemSchema().MatchString(row[0]) {
				found.Schemas = append(found.Schemas, row[0])
			}
		}
		tables, err := conn.Tables(ctx, cmp.Or(name.Schema, conn.Config.Schema), "")
		found.Tables = append([]db.TableName{}, tables...)
		return found, err
	})
}

type tableColumns struct {
	Columns    []string `json:"columns"`
	PrimaryKey []string `json:"primary_key"`
}

func (c *call) table(request browseRequest) (tableColumns, error) {
	return connected(c, request, func(ctx context.Context, conn *db.Conn, name db.TableName) (tableColumns, error) {
		table, err := conn.Table(ctx, name)
		if err != nil {
			return tableColumns{}, err
		}
		return tableColumns{table.ColumnNames(), append([]string{}, table.PrimaryKey...)}, nil
	})
}

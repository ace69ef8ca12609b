package copying

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/db"
	"gooseneck/internal/load/yaml"
)

// The names of the two connections, and of the transaction on each.
const sourceName, targetName, transactionName = "source", "target", "copy"

// readAhead names the step that reads a file to choose its types.
const readAhead = "read ahead"

// The fields in which a printed pipeline expects the passwords that the command line held.
const fromPassword, toPassword = "${env:FROM_PASSWORD}", "${env:TO_PASSWORD}"

// Pipeline returns what the command runs. All its steps that use the target's database share one transaction, so a failure or a
// kill leaves every table as it was. The tables take turns, so each end needs only one connection.
func (p *Plan) Pipeline() *flow.Pipeline { return (&builder{Plan: p}).build() }

// YAML returns the pipeline as a file, with variables in place of passwords.
func (p *Plan) YAML() []byte {
	return yaml.Write((&builder{Plan: p, fromPassword: fromPassword, toPassword: toPassword}).build())
}

type builder struct {
	*Plan
	fromPassword, toPassword string // empty if the passwords stay
	pipeline                 *flow.Pipeline
	latest                   string // the step that must end before the next piece of work starts
}

func (b *builder) build() *flow.Pipeline {
	b.pipeline = &flow.Pipeline{Name: "copy", Connections: map[string]*setting.Node{}}
	b.pipeline.Conventions = mapping("exact_names", true)
	if b.from.isDatabase && !b.readsTargetFile() {
		b.pipeline.Connections[sourceName] = b.from.connection(b.fromPassword, "")
	}
	if b.to.isDatabase {
		b.pipeline.Connections[targetName] = b.to.connection(b.toPassword, b.targetSetup())
	}
	b.emptyRelatedTables()
	// A row that is gone may hold a unique value that a new one needs, so it goes first. But where the tables refer to
	// each other, it can go only when the rows that referred to it have been updated.
	deletesLast := b.hasRelations()
	if !deletesLast {
		b.deleteMissing()
	}
	for _, item := range b.Items {
		b.copy(item)
		if item.mayMergeKeys() {
			b.checkKeysStayApart(item)
		}
	}
	if deletesLast {
		b.deleteMissing()
	}
	return b.pipeline
}

// targetSetup keeps MySQL from giving a new number to a row whose id is 0.
func (b *builder) targetSetup() string {
	if slices.ContainsFunc(b.Items, func(item *Item) bool { return item.target != nil && item.target.SerialColumn().Serial }) {
		return b.target.Traits().KeepZeroSerial
	}
	return ""
}

// readsTargetFile reports whether both ends are one SQLite file, which a reader of its own would keep from being written.
func (b *builder) readsTargetFile() bool { return b.sameDatabase && b.to.config.IsFile() }

// stepName names one of an item's steps. Only the targets are sure to differ.
func (p *Plan) stepName(verb string, item *Item) string {
	if len(p.Items) == 1 {
		return verb
	}
	return verb + " " + strings.ReplaceAll(item.Target, "$", "_") + " (" + strconv.Itoa(slices.Index(p.Items, item)+1) + ")"
}

// add appends a step that takes the rows of another, unless from is empty. It returns the step's name.
func (b *builder) add(from, name, stepType string, settings *setting.Node) string {
	b.pipeline.Steps = append(b.pipeline.Steps, &flow.Step{Name: name, Type: stepType, Settings: settings})
	if from != "" {
		b.pipeline.Hops = append(b.pipeline.Hops, flow.Hop{From: from, To: name})
	}
	return name
}

// mapping makes settings of keys and values in turn. A text holds no variables, and one that is empty or false is left out.
func mapping(pairs ...any) *setting.Node { return with(setting.NewMapping(), pairs...) }

func with(settings *setting.Node, pairs ...any) *setting.Node {
	for pair := range slices.Chunk(pairs, 2) {
		key := pair[0].(string)
		switch v := pair[1].(type) {
		case *setting.Node:
			settings.Set(key, v)
		case []string:
			if v != nil {
				settings.Set(key, listOf(v, setting.Literal))
			}
		default:
			if v != "" && v != false {
				settings.Set(key, setting.Literal(fmt.Sprint(v)))
			}
		}
	}
	return settings
}

func listOf[T any](items []T, node func(T) *setting.Node) *setting.Node {
	list := setting.ListOf()
	for _, item := range items {
		list.Items = append(list.Items, node(item))
	}
	return list
}

// inTarget gives the settings of a step that works in the target's transaction.
func inTarget(pairs ...any) *setting.Node {
	return with(mapping("connection", targetName, "pool", transactionName), pairs...)
}

// onTable is inTarget for a step that works on an item's table.
func onTable(item *Item, pairs ...any) *setting.Node {
	return with(inTarget("schema", item.targetName.Schema, "table", item.targetName.Name), pairs...)
}

// emptiesFirst reports whether an item's table is emptied before any is loaded, since it or another is referred to.
func (b *builder) emptiesFirst(item *Item) bool {
	return b.Mode == Replace && item.Exists && !item.merges && b.hasRelations()
}

func (b *builder) emptyRelatedTables() {
	var statements []string
	for _, item := range slices.Backward(b.Items) {
		if b.emptiesFirst(item) {
			statements = append(statements, "DELETE FROM "+item.target.SQL)
		}
	}
	if statements != nil {
		b.latest = b.add("", "empty", "execute_sql", inTarget("sql", strings.Join(statements, ";\n")))
	}
}

func (b *builder) copy(item *Item) {
	rows := b.read(item, "")
	if b.Cursor != "" {
		rows = b.add(rows, b.stepName("new", item), "new_rows",
			onTable(item, "cursor", b.Cursor, "keys", b.Keys, "pass_ties", item.merges))
	}
	if item.ownReferences() != nil {
		b.writeParentsFirst(item, rows)
	} else {
		b.write(item, rows)
	}
}

func (b *builder) write(item *Item, rows string) {
	name := b.stepName("write", item)
	switch {
	case !b.to.isDatabase:
		stepType, settings := b.fileWriter(item)
		b.latest = b.add(rows, name, stepType, settings)
	case item.merges && item.keys == nil:
		b.latest = b.add(rows, name, "insert_update", onTable(item, "create", true))
	case item.merges:
		b.latest = b.add(rows, name, "insert_update", onTable(item, "create", true,
			"keys", listOf(item.keys, item.criterion), "swaps", item.HasRows))
	default:
		truncates := b.Mode == Replace && !b.emptiesFirst(item)
		b.latest = b.add(rows, name, "table_output", onTable(item, "create", true, "truncate", truncates, "only_if_empty", b.Mode == Fill))
	}
}

// criterion lets a null in a key find its row, which each sync would otherwise insert again.
func (item *Item) criterion(key string) *setting.Node {
	if item.target != nil {
		column, err := item.target.Column(key)
		if err == nil && column.Nullable && !slices.Contains(item.target.PrimaryKey, key) {
			return mapping("column", key, "condition", db.EqualOrNull)
		}
	}
	return setting.Literal(key)
}

// read adds the steps that give an item's rows, and returns the last. With a prefix for their names, only the keys are needed.
func (b *builder) read(item *Item, prefix string) string {
	onlyKeys := prefix != ""
	name := b.stepName(prefix+"read", item)
	if !b.from.isDatabase {
		stepType, settings := b.fileReader(item)
		rows := b.add("", name, stepType, settings)
		if settings := b.inference(item); settings != nil {
			rows = b.inferTypes(item, rows, prefix, settings)
		}
		return b.await(rows, prefix+"wait")
	}
	settings := mapping("connection", sourceName, "snapshot", transactionName)
	if b.readsTargetFile() {
		settings = inTarget()
	}
	if item.source == nil {
		with(settings, "sql", setting.Text(b.Query))
	} else {
		with(settings, "sql", item.query(onlyKeys))
	}
	if b.Cursor != "" && !onlyKeys {
		with(settings, "since",
			mapping("connection", targetName, "schema", item.targetName.Schema, "table", item.targetName.Name, "cursor", b.Cursor))
	}
	return b.add("", name, "table_input", with(settings, "after", b.latest, "mixed_types", b.source.Traits().DynamicTypes))
}

// inferTypes adds the steps that give a file's rows their types. A large file is read twice, so that its rows need not wait on disk.
func (b *builder) inferTypes(item *Item, rows, prefix string, settings *setting.Node) string {
	const largeFile = 16 << 20
	name := prefix + "types"
	if b.sourceBytes < largeFile || !b.from.format.isDelimited() {
		return b.add(rows, name, "infer_types", settings)
	}
	stepType, reader := b.fileReader(item)
	ahead := b.add("", prefix+readAhead, stepType, reader)
	b.pipeline.Hops = append(b.pipeline.Hops, flow.Hop{From: ahead, To: name})
	return b.add(rows, name, "infer_types", with(settings, "read_ahead", ahead))
}

// await holds a step's rows back until the latest piece of work has ended.
func (b *builder) await(rows, name string) string {
	if b.latest == "" {
		return rows
	}
	return b.add(rows, name, "wait_for_steps", mapping("steps", b.latest))
}

// query names the columns, since * leaves out invisible ones, and the target works out its generated ones itself.
func (item *Item) query(onlyKeys bool) string {
	var list, key []string
	for _, column := range item.source.Columns {
		stored := &db.Column{}
		if item.target != nil {
			found, _ := item.target.Column(column.Name) // the step that writes reports a column that is missing
			stored = cmp.Or(found, stored)
		}
		if onlyKeys && slices.Contains(item.keys, stored.Name) || !onlyKeys && !stored.Generated {
			list = append(list, column.SQL)
		}
		if slices.Contains(item.source.PrimaryKey, column.Name) {
			key = append(key, column.SQL)
		}
	}
	query := "SELECT " + cmp.Or(strings.Join(list, ", "), "*") + " FROM " + item.source.SQL
	// Where the database does not tell by which columns a table refers to itself, a row mostly refers to an older one.
	if item.target != nil && item.target.SelfReferring && item.ownReferences() == nil && key != nil && !onlyKeys {
		query += " ORDER BY " + strings.Join(key, ", ")
	}
	return query
}

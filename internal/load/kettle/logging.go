package kettle

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/setting"
)

// logTables are Kettle's log tables: the tag, the middle of the names of the variables that fill blank settings, and the kind.
var logTables = []struct {
	tag, variables string
	kind           flow.LogKind
	isJob          bool
}{
	{"log/trans-log-table", "TRANS", flow.LogRun, false}, {"log/step-log-table", "STEP", flow.LogSteps, false},
	{"log/channel-log-table", "CHANNEL", flow.LogChannel, false},
	{"job-log-table", "JOB", flow.LogRun, true}, {"jobentry-log-table", "JOBENTRY", flow.LogSteps, true},
	{"channel-log-table", "CHANNEL", flow.LogChannel, true},
}

// factNames holds the facts whose names are not Kettle's in lower case.
var factNames = map[string]string{
	"ID_BATCH": "id", "ID_JOB": "id", "TRANSNAME": "name", "JOBNAME": "name", "OBJECT_NAME": "name", "STEPNAME": "step",
	"JOBENTRYNAME": "step", "STEP_COPY": "copy", "COPY_NR": "copy", "OBJECT_COPY": "copy", "LOG_DATE": "logdate", "LOG_FIELD": "log",
}

var counters = []string{"read", "written", "updated", "input", "output", "rejected"}

func factName(id string) string {
	return cmp.Or(factNames[id], strings.ToLower(strings.TrimPrefix(id, "LINES_")))
}

// readLogging reads the log tables that name a table and a connection which exists, as those are the ones in use.
func (r *reader) readLogging() {
	m := r.newMap(r.info, "")
	m.kettleType = "log"
	for _, t := range logTables {
		table := m.In(t.tag)
		if t.isJob == r.IsJob {
			tagOrVariable := func(tag, variable string) string {
				return cmp.Or(table.Get(tag), r.assume("${KETTLE_"+t.variables+"_LOG_"+variable+":-}"))
			}
			connection := tagOrVariable("connection", "DB")
			schema := tagOrVariable("schema", "SCHEMA")
			name := tagOrVariable("table", "TABLE")
			table.addLogTable(t.kind, connection, schema, name, table.readLogColumns)
		}
	}
	oldConnection := cmp.Or(m.Get("log/connection"), m.Get("logconnection"))
	oldTable := cmp.Or(m.Get("log/table"), m.Get("logtable"))
	m.addLogTable(flow.LogRun, oldConnection, "", oldTable, m.oldLogColumns)
	m.Object("counters", func(c *Map) {
		for _, field := range c.Each("log/trans-log-table/field") {
			field.Step(factName(field.Get("id")), "subject")
		}
		for i, tag := range []string{"read", "write", "update", "input", "output", "rejected"} {
			c.Step(counters[i], "log/"+tag)
		}
	})
	if m.On("capture_step_performance") {
		m.RefuseIfOn("log/perf-log-table/table", "switch off the capture of step performance, or take this table off")
	}
	if m.logsRun() && !r.IsJob {
		m.readDateRange()
	}
	r.Faults = append(r.Faults, m.step.Faults...)
	if m.into.Entries != nil {
		r.Logging = m.into
	}
}

// logsRun reports whether the file has a log table for its runs, without which Kettle does not look for dates.
func (m *Map) logsRun() bool {
	tables := cmp.Or(m.into.Get("tables"), setting.ListOf())
	return slices.ContainsFunc(tables.Items, func(table *setting.Node) bool { return table.Get("of").Text == string(flow.LogRun) })
}

func (m *Map) readDateRange() {
	latestDate := func(date *Map) {
		if date.Get("connection") != "" && date.Get("table") != "" && date.Get("field") != "" {
			date.SetNode("connection", date.ConnectionNode("connection"))
			date.Text("table", "table")
			date.Text("column", "field")
		}
	}
	m.In("maxdate").Object("until", latestDate)
	m.List("depends_on", "dependencies/dependency", latestDate)
	if offset, _ := strconv.ParseFloat(m.Get("maxdate/offset"), 64); offset != 0 && m.into.Get("until") != nil {
		m.Set("offset", time.Duration(offset*float64(time.Second)))
	}
	if longest, _ := strconv.ParseFloat(m.Get("maxdate/maxdiff"), 64); longest >= 1 {
		m.Set("max_range", time.Duration(longest)*time.Second)
	}
}

func (m *Map) addLogTable(kind flow.LogKind, name, schema, table string, columns func(set func(fact, column string))) {
	if name == "" || table == "" {
		return
	}
	name = m.file.assume(name)
	if !m.HasConnection(name) {
		m.Differs("as in Kettle, the log table " + table + " is not written, since there is no connection " + name)
		return
	}
	m.Append("tables", m.Nested(func(t *Map) {
		t.Set("of", kind)
		t.SetNode("connection", t.ConnectionNamed(name, "connection"))
		t.Set("schema", t.database.foldCase(schema))
		t.Set("table", t.database.foldCase(table))
		t.Text("keep_days", "timeout_days")
		named := setting.NewMapping()
		columns(func(fact, column string) { named.Set(fact, setting.Literal(column)) })
		t.SetNode("columns", named)
	}))
}

func (m *Map) readLogColumns(set func(fact, column string)) {
	for _, field := range m.Each("field") {
		id := field.Get("id")
		if field.On("enabled") {
			set(factName(id), cmp.Or(field.Get("name"), id))
		}
	}
}

// oldLogColumns are the fixed columns of the one log table that Kettle had before version 4.
func (m *Map) oldLogColumns(set func(fact, column string)) {
	id := "ID_BATCH"
	name := "TRANSNAME"
	flags := m.In("log")
	if m.file.IsJob {
		id, name, flags = "ID_JOB", "JOBNAME", m
	}
	columns := strings.Fields(name + " STATUS LINES_READ LINES_WRITTEN LINES_UPDATED LINES_INPUT LINES_OUTPUT" +
		" ERRORS STARTDATE ENDDATE LOGDATE DEPDATE REPLAYDATE")
	if flags.On("use_batchid") {
		columns = append(columns, id)
	}
	if flags.On("use_logfield") {
		columns = append(columns, "LOG_FIELD")
	}
	for _, column := range columns {
		set(factName(column), column)
	}
}

package kettle

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/lazy"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/base/vars"
)

// connection is a database that some step uses. Those that none uses are never examined.
type connection struct {
	name, kind string
	from       *element
	attributes map[string]string
	faults     flow.Problems
}

// Connection sets connection from the tag that names one, and pool if the transformation runs as one transaction.
// Call it before the settings that hold SQL or identifiers.
func (m *Map) Connection(tag string) {
	name := m.ConnectionNode(tag)
	m.SetNode("connection", name)
	if name != nil && m.file.info.flag("unique_connections", false) {
		m.SetNode("pool", m.LiteralNode(m.database.name))
	}
}

// ConnectionNode returns the value for a setting of role connection, or nil if the tag is empty.
func (m *Map) ConnectionNode(tag string) *setting.Node { return m.ConnectionNamed(m.Get(tag), tag) }

// ConnectionNamed is ConnectionNode for a name that is only a part of a tag's text.
func (m *Map) ConnectionNamed(name, tag string) *setting.Node {
	name = strings.TrimSpace(name)
	if name == "" {
		return nil
	}
	key := strings.ToLower(name)
	if m.file.connections[key] == nil {
		m.file.connections[key] = m.file.readConnection(name)
	}
	m.database = m.file.connections[key]
	for _, fault := range m.database.faults {
		fault.Line = cmp.Or(fault.Line, m.at(tag).Line)
		m.fault(fault)
	}
	if m.database.kind == "REDSHIFT" {
		m.checkRedshift(tag)
	}
	if m.database.kind == "SQLITE" && slices.Contains(scriptTypes, m.kettleType) {
		address := m.file.Connections[m.database.name].Get("url")
		if address != nil && strings.HasPrefix(address.Text, schemes["SQLITE"]) && !strings.Contains(address.Text, "mode=") {
			address.Text = withOption(address.Text, "mode", "rwc")
		}
	}
	return m.In(tag).LiteralNode(m.database.name)
}

// scriptTypes can create tables, so only for them is a missing SQLite file created, as Kettle always does.
var scriptTypes = []string{"SQL", "ExecSQL", "ExecSQLRow"}

// ownSQLTypes send only the SQL that the user has written.
var ownSQLTypes = []string{"TableInput", "ExecSQL", "ExecSQLRow", "SQL", "CHECK_DB_CONNECTIONS", "EVAL_TABLE_CONTENT"}

// checkRedshift allows what needs only PostgreSQL's protocol. Redshift lacks the COPY and the arrays that the other steps use.
func (m *Map) checkRedshift(tag string) {
	if slices.Contains(ownSQLTypes, m.kettleType) {
		m.Differs("Redshift is reached as a PostgreSQL server, which has not been tested on Redshift itself")
		return
	}
	m.fault(flow.Problem{Line: m.at(tag).Line, Feature: "Redshift, apart from queries and scripts",
		Message: m.kettleType + " is not supported on Redshift; only Table Input and the steps and entries that run SQL are"})
}

// DatabaseType returns Kettle's name for the type of the step's database, such as POSTGRESQL.
func (m *Map) DatabaseType() string { return cmp.Or(m.database, &connection{}).kind }

// Identifier copies the name of a schema or a table, in which variables are substituted, in the case that Kettle's
// quoting rules would give it.
func (m *Map) Identifier(key, tag string) {
	if n := m.Node(tag); n != nil {
		n.Text = m.database.foldCase(n.Text)
		m.SetNode(key, n)
	}
}

// Column is Identifier for a name in which Kettle substitutes no variables.
func (m *Map) Column(key, tag string) {
	if name := m.Get(tag); name != "" {
		m.SetNode(key, m.In(tag).LiteralNode(m.database.foldCase(name)))
	}
}

// reserved are reserved words that are common as names of tables and columns. Kettle quotes them, which keeps their case.
var reserved = strings.Fields(`all check column comment constraint date day default desc end from group index key language level
	limit location month name number order owner position role select session size start state table time timestamp to type user value year`)

// foldCase gives a name the case that the database would see when Kettle sends it.
func (c *connection) foldCase(name string) string {
	if c == nil || vars.HasReference(name) {
		return name
	}
	keepsCase := isYes(c.attributes["QUOTE_ALL_FIELDS"]) || strings.ContainsAny(name, "\"` ./-+,*(){}[]%@?") ||
		slices.Contains(reserved, strings.ToLower(name)) && isYes(cmp.Or(c.attributes["PRESERVE_RESERVED_WORD_CASE"], "Y"))
	switch {
	case isYes(c.attributes["FORCE_IDENTIFIERS_TO_LOWERCASE"]):
		name = strings.ToLower(name)
	case isYes(c.attributes["FORCE_IDENTIFIERS_TO_UPPERCASE"]):
		name = strings.ToUpper(name)
	}
	switch {
	case keepsCase:
	case schemes[c.kind] == schemes["POSTGRESQL"]:
		return strings.ToLower(name)
	case c.kind == "ORACLE":
		return strings.ToUpper(name)
	}
	return name
}

// schemes are the starts of the URLs of Kettle's types of database.
var schemes = map[string]string{
	"POSTGRESQL": "jdbc:postgresql://", "GREENPLUM": "jdbc:postgresql://", "MYSQL": "jdbc:mysql://", "MARIADB": "jdbc:mariadb://",
	"REDSHIFT": "jdbc:postgresql://",
	"SQLITE":   "jdbc:sqlite:", "MSSQL": "sqlserver://", "MSSQLNATIVE": "sqlserver://", "ORACLE": "oracle://",
}

func findConnection(in *element, name string) *element {
	for _, e := range slices.Backward(in.all("connection")) {
		if strings.EqualFold(strings.TrimSpace(e.get("name")), name) {
			return e
		}
	}
	return nil
}

func (r *reader) readConnection(name string) *connection {
	c := &connection{name: name, from: findConnection(r.root, name), attributes: map[string]string{}}
	if shared := findConnection(r.sharedObjects(c), name); shared != nil {
		if c.from != nil {
			r.Differences = append(r.Differences, flow.Problem{Path: r.Path, Line: c.from.line,
				Message: fmt.Sprintf("as in Kettle, the connection %q of shared.xml is used, not the file's own", name)})
		}
		c.from = shared
	}
	if c.from == nil {
		c.noteMissing("connection %q is neither in the file nor in shared.xml", name)
		return c
	}
	c.name, c.kind = strings.TrimSpace(c.from.get("name")), strings.ToUpper(c.from.get("type"))
	for _, e := range c.from.all("attributes/attribute") {
		c.attributes[e.get("code")] = e.get("attribute")
	}
	address := ""
	user := c.from.get("username")
	password := c.from.get("password")
	switch access := strings.ToUpper(c.from.get("access")); access {
	case "JNDI":
		address = jndiPrefix + c.from.get("database")
		user = ""
		password = ""
	case "ODBC", "OCI", "PLUGIN":
		c.refuse("access by " + access)
	default:
		address = c.withOptions(c.address())
	}
	if isYes(c.attributes["IS_CLUSTERED"]) {
		c.refuse("a clustered connection")
	}
	config := &setting.Node{Kind: setting.Mapping, Position: c.from.position()}
	for _, pair := range [][2]string{
		{"url", address}, {"user", user}, {"password", password},
		{"schema", c.foldCase(c.attributes["PREFERRED_SCHEMA_NAME"])}, {"setup", c.attributes["SQL_CONNECT"]},
	} {
		if pair[1] != "" && pair[1] != vars.ObfuscatedPrefix {
			config.Set(pair[0], &setting.Node{Text: pair[1], Position: config.Position})
		}
	}
	set := func(key string, on bool) { config.Set(key, setting.Text(fmt.Sprint(on))) }
	set("ignore_foreign_keys", (c.kind == "SQLITE" || c.kind == "GENERIC") && !strings.Contains(address, "foreign_keys="))
	set("approximate_decimals", true)
	set("local_times", true)
	if isYes(c.attributes["FORCE_IDENTIFIERS_TO_LOWERCASE"]) {
		set("fold_names", true)
	}
	set("timestamps_as_dates", !isYes(c.attributes["SUPPORTS_TIMESTAMP_DATA_TYPE"]))
	set("booleans_as_text", !isYes(c.attributes["SUPPORTS_BOOLEAN_DATA_TYPE"]))
	r.Connections[c.name] = config
	return c
}

func (c *connection) refuse(feature string) {
	message := fmt.Sprintf("connection %q: %s is not supported", c.name, feature)
	c.faults = append(c.faults, flow.Problem{Feature: feature, Message: message})
}

func (c *connection) noteMissing(format string, args ...any) {
	c.faults = append(c.faults, flow.Problem{Missing: true, Message: fmt.Sprintf(format, args...)})
}

func (c *connection) address() string {
	host := strings.TrimSpace(c.from.get("server"))
	database := c.from.get("database")
	port := strings.TrimSpace(cmp.Or(c.attributes["PORT_NUMBER"], c.from.get("port")))
	if isOn(port) {
		host += ":" + port
	}
	switch {
	case c.kind == "GENERIC":
		return strings.TrimSpace(c.attributes["CUSTOM_URL"])
	case schemes[c.kind] == "":
		c.refuse("database type " + c.kind)
	case c.kind == "SQLITE":
		return schemes[c.kind] + database
	case c.kind == "ORACLE" && (host == "" || strings.HasPrefix(strings.TrimSpace(database), "(")):
		return schemes[c.kind] + "/?tns=" + escapeOption(strings.TrimSpace(database)) // a descriptor, or a name from tnsnames.ora
	case c.kind == "ORACLE" && !strings.HasPrefix(database, "/"):
		return schemes[c.kind] + host + "/?SID=" + escapeOption(strings.TrimPrefix(database, ":"))
	case schemes[c.kind] == schemes["MSSQL"]:
		return c.sqlServerAddress(port, database)
	}
	return schemes[c.kind] + host + "/" + strings.TrimPrefix(database, "/")
}

// sqlServerAddress follows the connection's own driver where there is both a port and an instance. Microsoft's takes
// the port, as our URL does. jTDS, the driver of the type MSSQL, asks the server for the instance's port.
func (c *connection) sqlServerAddress(port, database string) string {
	host, instance, _ := strings.Cut(strings.TrimSpace(c.from.get("server")), `\`)
	option := c.attributes["EXTRA_OPTION_MSSQL.instance"]
	asksForPort := c.kind == "MSSQL" && (instance != "" || option != "" && option != emptyOption)
	if isOn(port) && !asksForPort {
		host += ":" + port
	}
	if instance != "" {
		host += "/" + instance
	}
	address := schemes[c.kind] + host + "?database=" + escapeOption(database)
	if c.kind == "MSSQLNATIVE" && isYes(c.attributes["MSSQLUseIntegratedSecurity"]) {
		return withOption(address, "integratedSecurity", "true")
	}
	return address
}

// emptyOption is how Kettle stores an option that has no value.
const emptyOption = "><EMPTY><"

// notOracleOptions are options that people give to Oracle's Java driver, which ignores them.
var notOracleOptions = lazy.Regexp(`(?i)^(NLS_\w+|FILTER_SCHEMA_LIST|characterEncoding|useUnicode)$`)

// withOptions adds the driver's options that are stored for the connection's own type.
func (c *connection) withOptions(address string) string {
	for _, e := range c.from.all("attributes/attribute") {
		option, ours := strings.CutPrefix(e.get("code"), "EXTRA_OPTION_"+c.kind+".")
		if c.kind == "ORACLE" && notOracleOptions().MatchString(option) {
			continue
		}
		if text := e.get("attribute"); ours && text != "" && text != emptyOption {
			address = withOption(address, strings.TrimSpace(option), text)
		}
	}
	return address
}

func withOption(address, option, text string) string {
	separator := "?"
	if strings.Contains(address, "?") {
		separator = "&"
	}
	return address + separator + escapeOption(option) + "=" + escapeOption(text)
}

var referenceOrByte = lazy.Regexp(`(?s)\$\{[^}]*\}|%%[^%]+%%|.`)

// escapeOption encodes text for a URL, apart from its variables, whose values are encoded when they are substituted.
func escapeOption(text string) string {
	return referenceOrByte().ReplaceAllStringFunc(text, func(part string) string {
		if vars.HasReference(part) {
			return part
		}
		return url.QueryEscape(part)
	})
}

// sharedObjects reads shared.xml once. It may be missing, but not broken. Kettle skips a broken one, and the run could
// then use the wrong database.
func (r *reader) sharedObjects(c *connection) *element {
	if r.shared != nil {
		return r.shared
	}
	name := ownFolders().ReplaceAllLiteralString(r.info.get("shared_objects_file"), filepath.Dir(r.Path))
	name = cmp.Or(r.assume(name), r.assume("${KETTLE_SHARED_OBJECTS:-}"), filepath.Join(vars.KettleDir(), "shared.xml"))
	path, err := files.LocalPath(name)
	if err != nil || strings.Contains(name, "${") {
		c.noteMissing("the shared objects are in %s, which is not a local file whose name is known before the run", name)
		return nil
	}
	data, err := os.ReadFile(path)
	if os.IsNotExist(err) {
		r.shared = &element{}
		return r.shared
	}
	if err == nil {
		r.shared, err = parseXML(data)
	}
	if err != nil {
		c.noteMissing("%s: %v", path, err)
	}
	return r.shared
}

// assume substitutes variables while the file is being read, and records the result in Assumes.
func (r *reader) assume(text string) string {
	r.Assumes[text] = r.scope.ExpandMessage(text)
	return r.Assumes[text]
}

// HasConnection reports whether the file, or shared.xml, declares a connection.
func (m *Map) HasConnection(name string) bool {
	return findConnection(m.file.root, name) != nil || findConnection(m.file.sharedObjects(&connection{}), name) != nil
}

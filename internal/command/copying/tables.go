package copying

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"

	"gooseneck/internal/base/vars"
	"gooseneck/internal/db"
	"gooseneck/internal/kit/dbstep"
)

// sizeOfLocalFile gives 0 for anything else. The step that reads reports a file that is missing.
func sizeOfLocalFile(e end) int64 {
	if info, err := os.Stat(e.file); err == nil && info.Mode().IsRegular() && !e.isStream() {
		return info.Size()
	}
	return 0
}

// findSources makes an item of each table, or of the query or the file.
func (p *Plan) findSources(ctx context.Context, scope *vars.Scope) (err error) {
	if !p.from.isDatabase {
		stem, _ := splitName(p.from.file)
		if p.from.isStream() {
			stem = ""
		}
		p.Items = []*Item{{Source: shown(p.from.file), name: cmp.Or(strings.Join(p.Tables, ""), stem)}}
		p.sourceBytes = sizeOfLocalFile(p.from)
		return nil
	}
	if p.source, err = p.connections.Open(ctx, p.from.config); err != nil {
		return connectError("--from", err)
	}
	if p.Query != "" {
		return p.addQuery(ctx, scope)
	}
	for _, given := range p.Tables {
		tables, err := p.tablesNamed(ctx, given)
		if err != nil {
			return err
		}
		for _, table := range tables {
			if !slices.ContainsFunc(p.Items, func(item *Item) bool { return item.source.TableName == table.TableName }) {
				p.Items = append(p.Items, &Item{Source: table.String(), name: table.Name, source: table})
			}
		}
	}
	return nil
}

// addQuery notes the table of a query that reads just one, which must not be the target.
func (p *Plan) addQuery(ctx context.Context, scope *vars.Scope) error {
	item := &Item{Source: "the query"}
	p.Items = []*Item{item}
	syntax := p.source.Traits().Syntax
	expander := vars.Expander{Scope: scope}
	selection, isSimple := syntax.Selection(expander.SQL(p.Query, syntax))
	if !isSimple {
		return nil
	}
	name, err := p.source.FindTable(ctx, db.TableName{Name: p.source.Traits().QuoteName(selection.Table...)})
	if isMissing(err) { // it may be a system table, and otherwise the query will say so
		return nil
	}
	p.queried = name
	return err
}

func isMissing(err error) bool {
	_, missing := errors.AsType[*db.MissingTableError](err)
	return missing
}

// tablesNamed finds the table of a name, or those of a pattern. A pattern leaves out views, and tables whose rows
// another of its tables gives too, with all their columns, as partitions are.
func (p *Plan) tablesNamed(ctx context.Context, given string) (tables []*db.Table, err error) {
	if !isPattern(given) {
		table, err := p.source.Table(ctx, db.TableName{Schema: p.Schema, Name: given})
		return []*db.Table{table}, err
	}
	schema, pattern, hasSchema := strings.Cut(given, ".")
	if !hasSchema || p.Schema != "" {
		schema, pattern = p.Schema, given
	}
	names, err := p.source.Tables(ctx, schema, "")
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name db.TableName) bool {
		return !matches(pattern, name.Name) || matches(dbstep.StagingPrefix+"*", name.Name)
	})
	widths := map[db.TableName]int{}
	for _, name := range names {
		table, err := p.source.Examine(ctx, name)
		if err != nil {
			return nil, err
		}
		tables = append(tables, table)
		widths[name] = len(table.Columns)
	}
	tables = slices.DeleteFunc(tables, func(table *db.Table) bool {
		hasAllColumns := func(whole db.TableName) bool { return widths[whole] == len(table.Columns) }
		return table.IsView || slices.ContainsFunc(table.PartOf, hasAllColumns)
	})
	if len(tables) == 0 {
		return nil, wrongf("no table of %s matches %q", p.from.config.Place(), given)
	}
	return tables, nil
}

// matches takes * for any text and ? for one character, and ignores case.
func matches(pattern, name string) bool {
	plain := strings.NewReplacer("/", "\x00", `\`, "\x01", "[", "\x02") // these mean something to path.Match
	isMatch, _ := path.Match(plain.Replace(strings.ToLower(pattern)), plain.Replace(strings.ToLower(name)))
	return isMatch
}

func (p *Plan) findTargetTables(ctx context.Context) error {
	if len(p.Items) > 1 && p.ToTable != "" && !strings.Contains(p.ToTable, tableMark) {
		return wrongf("there are %d tables, and each needs its own target; put %s in --to-table, or leave it out", len(p.Items), tableMark)
	}
	if err := p.openTarget(ctx); err != nil {
		return connectError("--to", err)
	}
	for _, item := range p.Items {
		pattern := cmp.Or(p.ToTable, tableMark)
		if item.name == "" && strings.Contains(pattern, tableMark) {
			return wrongf("name the target with --to-table")
		}
		name := strings.ReplaceAll(pattern, tableMark, item.name)
		if p.ToTable == "" && strings.ContainsAny(name, ".\"`[") && (item.source != nil || p.Tables == nil) { // it is one name
			name = db.Traits{Quote: `"`}.QuoteName(name)
		}
		item.targetName = db.TableName{Schema: p.ToSchema, Name: name}
		item.name = cmp.Or(item.name, name)
		item.Target = item.targetName.String()
		if err := p.describeTarget(ctx, item); err != nil {
			return err
		}
	}
	return cmp.Or(p.checkTargetsDiffer(), p.checkNotOntoItself())
}

func (p *Plan) openTarget(ctx context.Context) (err error) {
	if p.to.config.IsMissingFile() {
		return nil
	}
	if p.target, err = p.connections.Open(ctx, p.to.config); err != nil || p.source == nil {
		return err
	}
	if p.to.config.IsFile() {
		p.sameDatabase = p.isFileInUse(p.to.config.FilePath())
		return nil
	}
	source, err := p.source.Server(ctx)
	if err != nil {
		return err
	}
	target, err := p.target.Server(ctx)
	if p.target.Traits().CatalogIsSchema { // a table's name then tells its database
		source.Database, target.Database = "", ""
	}
	p.sameDatabase = source.IsSame(target)
	return err
}

func (p *Plan) describeTarget(ctx context.Context, item *Item) error {
	if p.target == nil {
		return nil
	}
	table, err := p.target.Table(ctx, item.targetName)
	if isMissing(err) {
		return nil
	} else if err != nil {
		return err
	}
	item.target, item.Target, item.Exists = table, table.String(), true
	item.HasRows, err = p.target.HasRows(ctx, table)
	return err
}

// checkNotOntoItself refuses a target whose rows are also those of a source.
func (p *Plan) checkNotOntoItself() error {
	sources := []db.TableName{p.queried}
	for _, item := range p.Items {
		if item.source != nil {
			sources = slices.Concat(sources, []db.TableName{item.source.TableName}, item.source.Parts, item.source.PartOf)
		}
	}
	for _, item := range p.Items {
		if p.sameDatabase && item.target != nil && slices.Contains(sources, item.target.TableName) {
			return wrongf("table %s would be copied onto itself; name another database in --to, or a table in --to-table", item.Target)
		}
	}
	return nil
}

package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gooseneck/internal/base/flow"
	"gooseneck/internal/base/setting"
	"gooseneck/internal/base/sqltext"
	"gooseneck/internal/base/suggest"
	"gooseneck/internal/base/vars"
	"gooseneck/internal/db"
)

// resolver decodes the settings of one step, and notes what they refer to.
type resolver struct {
	program         *Program
	step            *flow.Step // nil for the pipeline's own settings
	scope           *vars.Scope
	inputs, targets []string
	databases       map[string]db.Config
	incomplete      bool // something is wrong or missing, so the step cannot be bound
}

func (r *resolver) decode(n *setting.Node, into any) {
	r.fail(setting.Decode(n, into, r.resolve))
}

func (r *resolver) fail(err error) {
	if err != nil {
		r.incomplete = true
		r.program.fail(r.step, err)
	}
}

func (r *resolver) resolve(p *setting.Property, scalar *setting.Node) (string, bool) {
	expander := vars.Expander{Scope: r.scope, AnySQL: true}
	text := scalar.Text
	switch p.Role {
	case setting.RoleVerbatim:
	case setting.RoleInput:
		r.inputs = appendName(r.inputs, text)
	case setting.RoleTarget:
		r.targets = appendName(r.targets, text)
	case setting.RoleSQL:
		expander.SQL(text, r.syntax())
	case setting.RoleExpression:
		expander.Text(text)
	case setting.RoleURL, setting.RoleConnection:
		text = expander.URL(text)
	case setting.RoleJSONPath:
		text = expander.JSONPath(text)
	case setting.RolePattern:
		text = expander.Pattern(text)
	default:
		text = expander.Text(text)
	}
	maps.Copy(r.program.used, expander.Used)
	if p.Secret {
		r.scope.Secrets.Add(text)
		text = r.scope.Reveal(text)
		r.scope.Secrets.Add(text)
	}
	err := expander.Err()
	if err == nil && p.Removes {
		err = r.scope.CheckFilled(scalar.Text)
	}
	if _, undefined := errors.AsType[*vars.UndefinedError](err); undefined && p.Role == setting.RoleMessage {
		return text, true
	} else if undefined {
		r.incomplete = true
		names := slices.DeleteFunc(slices.Clone(expander.Undefined), func(name string) bool {
			return isPartOfSecret(name, p, scalar.Text, expander.Used)
		})
		if len(names) < len(expander.Undefined) {
			r.program.noteUndefinedInSecret(r.step, scalar.Position)
		}
		r.program.noteUndefined(r.step, scalar.Position, names)
		return text, false
	} else if err != nil {
		r.fail(&setting.Error{Position: scalar.Position, Err: err})
		return text, false
	}
	if p.Role == setting.RoleConnection && text != "" {
		r.resolveConnection(text, scalar.Position)
	}
	return text, true
}

func appendName(names []string, name string) []string {
	if name == "" || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

// syntax is that of the step's database, whose setting comes before any SQL.
func (r *resolver) syntax() sqltext.Syntax {
	for _, config := range r.databases {
		return config.Syntax()
	}
	return sqltext.Syntax{}
}

func (r *resolver) resolveConnection(text string, at setting.Position) {
	config, shown := db.Config{URL: text}, "connection" // the password of a malformed URL cannot be found and masked
	if node, named := r.program.pipeline.Connections[text]; named {
		shown += " " + text
		r.decode(node, &config)
		if node != nil {
			at = node.Position
		}
	} else if !strings.Contains(text, ":") && strings.ContainsAny(text, "=@") { // such as "host=h password=p"
		r.fail(at.Errorf("connection is neither the name of a connection nor a URL such as postgres://USER@HOST/NAME"))
	} else if !strings.Contains(text, ":") {
		names := slices.Sorted(maps.Keys(r.program.pipeline.Connections))
		r.fail(at.Errorf("no connection is named %q; %s", text, suggest.Hint(text, names)))
	}
	if source, named := strings.CutPrefix(config.URL, JNDIPrefix); named && !r.incomplete {
		where := r.program.pipeline.At(r.step)
		where.Missing = true
		err := lookUpSource(source, &config, r.scope)
		r.program.problems.Add(where, err)
		r.incomplete = err != nil
	}
	if !r.incomplete {
		if err := config.Check(r.scope.Secrets.Add); err != nil {
			r.fail(&setting.Error{Position: at, Err: fmt.Errorf("%s: %w", shown, err)})
		}
	}
	if r.databases == nil {
		r.databases = map[string]db.Config{}
	}
	r.databases[text] = config
}

// noteUndefined reports each variable once, at its first use.
func (p *Program) noteUndefined(step *flow.Step, at setting.Position, names []string) {
	for _, name := range names {
		if slices.Contains(p.undefined, name) {
			continue
		}
		p.undefined = append(p.undefined, name)
		var err error = &vars.UndefinedError{Names: []string{name}}
		if nearest := suggest.Nearest(name, p.scope.Names()); nearest != "" && len(name) > 3 {
			err = fmt.Errorf("%w (did you mean %s?)", err, nearest)
		}
		where := p.pipeline.At(step)
		where.Missing, where.Variable = true, name
		p.problems.Add(where, &setting.Error{Position: at, Err: err})
	}
}

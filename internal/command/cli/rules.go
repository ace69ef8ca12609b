package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"gooseneck/internal/base/setting"
	"gooseneck/internal/purge"
)

func (a *app) rulesCommand() *cobra.Command {
	var f deleteFlags
	command := &cobra.Command{
		Use:   "rules --db URL --table TABLE",
		Short: "Draft a file of rules for deleting from a table",
		Long: `Prints a file for gooseneck delete --rules. It has a rule for each foreign key that leads to the table, directly or
through others, and suggestions for the relations that seem to lack one. It changes nothing in the database.`,
		Example: "  gooseneck rules --db postgres://app@db1/shop --table customer > erasure.yaml",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return a.draftRules(command.Context(), f) },
	}
	f.addTableFlags(command, "the table that rows are to be deleted from")
	f.values.addVarFlag(command)
	return command
}

func (a *app) draftRules(ctx context.Context, f deleteFlags) error {
	options, err := a.optionsWith(f.values)
	if err != nil {
		return err
	}
	conn, name, err := a.connectTo(ctx, f, options.Vars)
	if err != nil {
		return err
	}
	defer conn.Close()
	rules, err := purge.DraftRules(ctx, conn, name)
	if err != nil {
		return err
	}
	printDraft(a.stdout, name.String(), rules)
	return nil
}

const draftHeading = `# Rules for deleting from %s, for gooseneck delete --rules.
# Each rule starts with what the database does by itself. Change its action to one of these:
#   delete     deletes the rows that refer to a deleted one
#   set_null   keeps them, and sets the columns to null
#   update     keeps them, with the values in set, as in: action: update, set: {customer_id: 0, name: erased}
#   block      rejects a key that any row refers to
# A rule with a # before it is only a suggestion. Remove the # to use it.
relations:
`

func printDraft(out io.Writer, table string, rules []purge.DraftedRule) {
	fmt.Fprintf(out, draftHeading, printable(table))
	for i, rule := range rules {
		if i == 0 || rule.Parent != rules[i-1].Parent {
			fmt.Fprintf(out, "\n  # Rows that refer to %s\n", printable(rule.Parent))
		}
		columns := make([]string, len(rule.Columns))
		for i, name := range rule.Columns {
			columns[i] = yamlName(name)
		}
		settings := []string{"table: " + yamlName(rule.Table), "columns: [" + strings.Join(columns, ", ") + "]"}
		if rule.References != "" {
			settings = append(settings, "references: "+yamlName(rule.References))
		}
		if rule.Where != "" {
			settings = append(settings, "where: "+strconv.Quote(rule.Where))
		}
		settings = append(settings, "action: "+string(rule.Action))
		start := "  - "
		if rule.SwitchedOff {
			start = "  # - "
		}
		fmt.Fprintf(out, "%s{%s}  # %s; %s\n", start, strings.Join(settings, ", "), draftedRows(rule), rule.Remark)
	}
}

func draftedRows(rule purge.DraftedRule) string {
	switch {
	case rule.Rows < 0:
		return "this user may not read the table"
	case rule.IsEstimate:
		return "about " + count(rule.Rows, "row") + " in the table"
	}
	return count(rule.Rows, "row")
}

// yamlName writes a name from the database so that neither YAML nor the substitution of variables changes it.
func yamlName(name string) string {
	isPlain := strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_.") == ""
	if isPlain && !slices.Contains([]string{"", "null", "..."}, strings.ToLower(name)) {
		return name
	}
	return strconv.Quote(setting.Literal(name).Text)
}

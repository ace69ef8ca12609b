package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"gooseneck/internal/base/setting"
)

func (a *app) updateCommand() *cobra.Command {
	var f deleteFlags
	var assignments []string
	command := &cobra.Command{
		Use:   "update --db URL --table TABLE --keys FILE --set COLUMN=VALUE",
		Short: "Anonymise the rows of a table whose keys are in a file or a query",
		Long: `Gives new values to the rows of a table whose keys are in a file or a query. It works as gooseneck delete does,
with a plan, a receipt, undo and resume.`,
		Example: "  gooseneck update --db postgres://app@db1/shop --table customer --keys leavers.csv --set name=erased --set phone=null",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if f.set, err = setSetting(assignments); err != nil {
				return err
			}
			return a.delete(command.Context(), f, command.Flags())
		},
	}
	command.Flags().StringArrayVar(&assignments, "set", nil, "a new value, as `COLUMN=VALUE` or COLUMN=null; repeat it for each column")
	_ = command.MarkFlagRequired("set") // it is defined above
	needsDelete := func(flag settingFlag) bool {
		return flag.name == "cascade" || flag.name == "rules" || strings.HasPrefix(flag.name, "archive-")
	}
	a.addKeyedFlags(command, &f, slices.DeleteFunc(slices.Clone(settingFlags), needsDelete))
	return command
}

// setSetting turns the --set flags into the Delete step's setting.
func setSetting(assignments []string) (*setting.Node, error) {
	set := setting.NewMapping()
	for _, assignment := range assignments {
		column, text, hasValue := strings.Cut(assignment, "=")
		column = strings.TrimSpace(column)
		switch {
		case !hasValue || column == "":
			return nil, usagef("--set takes COLUMN=VALUE, as in name=erased")
		case slices.ContainsFunc(set.Entries, func(entry setting.Entry) bool { return entry.Key == column }):
			return nil, usagef("--set names %s twice", column)
		case text == "null" || text == "NULL":
			set.Set(column, nil)
		default:
			set.Set(column, setting.Text(text))
		}
	}
	return set, nil
}

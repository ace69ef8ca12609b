package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"gooseneck/internal/purge"
)

func (a *app) addYesFlag(command *cobra.Command) {
	command.Flags().BoolVarP(&a.yes, "yes", "y", false, "do not ask")
}

// canAsk finds the terminal to ask on. When standard input brings data, that is the process's own.
func (a *app) canAsk(stdinIsData bool) error {
	a.keyboard = os.Stdin
	if stdinIsData && isTerminal(os.Stderr) {
		if terminal, err := os.Open("/dev/tty"); err == nil {
			a.keyboard = terminal
		}
	}
	if !isTerminal(a.keyboard) {
		return usagef("there is no terminal to ask on, so nothing was changed; add --yes to go ahead")
	}
	return nil
}

// ask returns nil only for a yes.
func (a *app) ask(ctx context.Context, question string) error {
	fmt.Fprintf(a.stderr, "%s [y/N] ", printable(question))
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.keyboard).ReadString('\n') // the end of input is a no
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		fmt.Fprintln(a.stderr)
		return context.Cause(ctx)
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
		return usagef("not confirmed, so nothing was changed")
	}
}

// confirmPlan shows a plan and asks.
func (a *app) confirmPlan(ctx context.Context, plan *purge.Plan) error {
	defer a.screen.hold()()
	printPlan(a.stderr, plan)
	if plan.RowsOfTarget() == 0 {
		return nil
	}
	question := fmt.Sprintf("Delete %s from %s", count(plan.RowsDeleted, "row"), plan.Table)
	if plan.Set != nil {
		question = fmt.Sprintf("Update %s of %s", count(plan.RowsUpdated, "row"), plan.Table)
	}
	if !plan.Undo {
		question += ", with no way back"
	}
	fmt.Fprintln(a.stderr)
	return a.ask(ctx, question+"?")
}

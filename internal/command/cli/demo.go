package cli

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"gooseneck/internal/base/files"
	"gooseneck/internal/db"
	"gooseneck/internal/purge/record"
)

//go:embed demo.sql
var demoShop string

const (
	demoKeys = "id\n42\n7\n311\n42\n5000\n"
	// demoMark is the application id by which the demo knows that a shop.db is its own to replace.
	demoMark = "1196314443"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo [DIR]",
		Short: "Make a small SQLite shop and a file of keys, and show plan, delete, receipt and undo on them",
		Long: "Makes a small SQLite shop and a file of keys in DIR, or in a new temporary folder,\n" +
			"and shows plan, delete, receipt and undo on them.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			var dir string
			if len(args) == 0 {
				dir, err = os.MkdirTemp("", "gooseneck-demo-")
			} else {
				dir, err = args[0], os.MkdirAll(args[0], 0o777)
			}
			if err != nil {
				return err
			}
			return a.demo(command.Context(), dir)
		},
	}
}

func (a *app) demo(ctx context.Context, dir string) error {
	shop := filepath.Join(dir, "shop.db")
	keys := filepath.Join(dir, "keys.csv")
	if err := makeShop(ctx, shop, keys); err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "Made %s, with customers, their orders and their reviews,\nand %s, which lists %s.\n",
		shop, keys, strings.Join(strings.Fields(demoKeys)[1:], ", "))

	a.store = record.StoreIn(filepath.Join(dir, "state")) // so that "last" stays the user's own last run
	target := []string{"delete", "--db", "sqlite:" + shop, "--table", "customer", "--keys", keys}
	for _, stage := range []struct {
		title string
		words []string
	}{
		{"1. See what would happen", append(target, "--dry-run")},
		{"2. Delete, and get a receipt", append(target, "--yes")},
		{"3. Put everything back", []string{"undo", "last", "--yes"}},
	} {
		fmt.Fprintf(a.stdout, "\n== %s\n$ gooseneck %s\n\n", stage.title, strings.Join(stage.words, " "))
		root := a.rootCommand()
		root.SetArgs(stage.words)
		if err := root.ExecuteContext(ctx); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintf(a.stdout, "\nThe shop is as it was. Try it yourself:\n  gooseneck %s\n", strings.Join(target, " "))
	return err
}

func makeShop(ctx context.Context, shop, keys string) error {
	exists := func(path string) bool {
		_, err := os.Lstat(path)
		return err == nil
	}
	if (exists(shop) || exists(keys)) && !isDemoShop(ctx, shop) {
		return usagef("%s holds a shop.db or a keys.csv that is not the demo's; choose another folder", filepath.Dir(shop))
	}
	if err := files.WriteFile(shop, nil, files.Shared); err != nil {
		return err
	}
	conn, err := db.Open(ctx, db.Config{
		URL: "sqlite:" + shop, Setup: "PRAGMA application_id = " + demoMark + "; BEGIN;" + demoShop + "COMMIT",
	})
	if err != nil {
		return err
	}
	defer conn.Close()
	return files.WriteFile(keys, []byte(demoKeys), files.Shared)
}

func isDemoShop(ctx context.Context, path string) bool {
	conn, err := db.Open(ctx, db.Config{URL: "sqlite:" + path})
	if err != nil {
		return false
	}
	defer conn.Close()
	rows, err := db.Texts(ctx, conn, "PRAGMA application_id")
	return err == nil && rows[0][0] == demoMark
}

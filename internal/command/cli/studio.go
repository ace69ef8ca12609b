package cli

import (
	"cmp"
	"fmt"
	"net"

	"github.com/spf13/cobra"

	"gooseneck/internal/command/studio"
	"gooseneck/internal/command/subprocess"
	"gooseneck/internal/purge/record"
)

func (a *app) studioCommand() *cobra.Command {
	var values valueFlags
	var listen string
	var children childFlags
	command := &cobra.Command{
		Use:   "studio [DIR]",
		Short: "Design, run and inspect the pipelines and jobs of a folder, in a browser",
		Long: `Serves the designer and prints its address. Whoever has that address can run programs as you, so it listens
only on this machine unless --listen says otherwise.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			site, err := studio.Site()
			if err != nil {
				return err
			}
			limits, err := a.childLimits(children, 1)
			if err != nil {
				return err
			}
			processes := subprocess.NewPool(limits)
			defer processes.Close()
			server, err := studio.New(studio.Config{
				Dir: cmp.Or(append(args, ".")...), Site: site, Home: record.Home(), Processes: processes, Variables: values.scope,
				CommandTask: StudioTask,
			})
			if err != nil {
				return usageError{err}
			}
			defer server.Close()
			listener, err := net.Listen("tcp", listen)
			if err != nil {
				return fmt.Errorf("%w; choose another address with --listen", err)
			}
			if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
				a.log.Warn("other machines can reach the studio, and its traffic is not encrypted; an SSH tunnel is safer")
			}
			fmt.Fprintln(a.stdout, server.Address(listener))
			return server.Serve(command.Context(), listener)
		},
	}
	children.addTo(command)
	values.addVarFlag(command)
	command.Flags().StringVar(&listen, "listen", "127.0.0.1:0", "where to listen, as `HOST:PORT`; port 0 is any free one")
	return command
}

// Command sandbox runs a Wheelwright hub and its clusters on this machine until it is interrupted.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/wheelwright-ocm/wheelwright/test/sandbox"
)

func main() {
	var options sandbox.Options
	cmd := &cobra.Command{
		Use:          "sandbox --dir DIR",
		Short:        "Run a hub and joined clusters on this machine until interrupted",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE:         func(cmd *cobra.Command, _ []string) error { return run(cmd.Context(), options) },
	}
	cmd.Flags().StringVar(&options.Dir, "dir", "", "directory for the kubeconfigs, logs and state (required)")
	cmd.Flags().IntVar(&options.Clusters, "clusters", 3, "number of clusters to join to the hub")
	if cmd.Execute() != nil {
		os.Exit(1)
	}
}

func run(ctx context.Context, options sandbox.Options) error {
	if options.Dir == "" {
		return errors.New("--dir is required")
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	fmt.Printf("Starting a hub and %d clusters in %s\n", options.Clusters, options.Dir)
	s, err := sandbox.Start(ctx, options)
	if err != nil {
		if ctx.Err() != nil {
			return errors.New("interrupted before the sandbox was ready")
		}
		return err
	}
	defer s.Stop()
	if err := s.MarkReady(); err != nil {
		return err
	}
	fmt.Printf(`Ready. Press Ctrl-C to stop. Logs are in %[1]s/logs. In another terminal:

  export KUBECONFIG=%[2]s
  %[3]s get managedclusters
  %[4]s status
`, s.Dir, s.Hub.Kubeconfig, s.Tool("kubectl"), s.Binary("addonctl"))

	// A process that ends is reported and the rest run on, because killing one is a fair thing to try in a sandbox.
	for _, p := range s.Processes() {
		go func() {
			<-p.Done()
			if ctx.Err() == nil {
				fmt.Fprintln(os.Stderr, p.Err())
			}
		}()
	}
	<-ctx.Done()
	return nil
}

// Package cli holds addonctl's commands.
package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"
)

// env is what every command shares: kubectl's connection flags, which point at the hub, and the terminal.
type env struct {
	genericiooptions.IOStreams
	hub *genericclioptions.ConfigFlags
}

// NewCommand returns addonctl.
func NewCommand(streams genericiooptions.IOStreams) *cobra.Command {
	e := &env{IOStreams: streams, hub: genericclioptions.NewConfigFlags(true)}
	root := &cobra.Command{
		Use:           "addonctl",
		Short:         "Manage the addons and clusters of a Wheelwright hub",
		Long:          "addonctl manages the addons and clusters of a Wheelwright hub. It finds the hub as kubectl finds a cluster.",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.ErrOut)
	e.hub.AddFlags(root.PersistentFlags())
	root.AddCommand(
		newJoinCommand(e),
		newAcceptCommand(e),
		newStatusCommand(e),
		newWaitCommand(e),
		newPauseCommand(e),
		newResumeCommand(e),
		newApproveCommand(e),
		newRetryCommand(e),
		newDetachCommand(e),
		newAgentCommand(e),
		newMigrateCommand(e),
	)
	return root
}

// hubConfig has no rate limit of its own, so that a command over many clusters is as fast as the hub allows.
func (e *env) hubConfig() (*rest.Config, error) {
	config, err := e.hub.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("finding the hub: %w", err)
	}
	config.QPS = -1
	return config, nil
}

// printf writes to the terminal, where a failed write leaves nobody to tell.
func (e *env) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(e.Out, format, args...)
}

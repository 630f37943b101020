package cli

import (
	"errors"

	"github.com/spf13/cobra"

	adminclient "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/client"
	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
)

func newRollbackCommand(e *env) *cobra.Command {
	var spec adminv1alpha1.RollbackSpec
	c := &change{env: e}
	command := &cobra.Command{
		Use:   "rollback ADDON",
		Short: "Publish an addon's earlier state again, as a new revision",
		Long: "rollback goes back to before the addon's last change, whoever made it and with whatever tool. A repeat goes to the same revision.\n" +
			"With --placement, or where Argo CD, Flux or an AddOnRepo owns an object, the objects stay as they are and the clusters\n" +
			"are pinned to the old release until the addon's spec next asks for something new.",
		Example: `  addonctl rollback monitoring --wait
  addonctl rollback monitoring --to 41 --dry-run

  # Production alone, all at once
  addonctl rollback monitoring --placement fleet/prod --now -m "Drops metrics"`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("to") && spec.To < 1 {
				return errors.New("--to must be a revision's number: `addonctl history " + args[0] + "` lists them")
			}
			outcome, err := c.send(command.Context(), func(hub *adminclient.Client, request adminv1alpha1.Request) (adminv1alpha1.Outcome, error) {
				spec.Request, spec.AddOn = request, args[0]
				return hub.Rollback(command.Context(), spec)
			})
			if err != nil {
				return err
			}
			return c.finish(command.Context(), outcome, args[0])
		},
	}
	c.addTo(command)
	command.Flags().Int64Var(&spec.To, "to", 0, "Go back to revision `N`")
	command.Flags().StringVar(&spec.Placement, "placement", "", "Only the clusters of this placement (`NAMESPACE/NAME`, or its name)")
	command.Flags().BoolVar(&spec.Now, "now", false, "Skip pacing, windows, promotion, approvals and pause")
	return command
}

func newDeleteCommand(e *env) *cobra.Command {
	c := &change{env: e}
	command := &cobra.Command{
		Use:   "delete ADDON...",
		Short: "Uninstall an addon from every cluster, as a revision",
		Long: "delete removes the addon, its AddOnPolicy, and the published configs that nothing else refers to. `addonctl rollback` brings them back.\n" +
			"To leave the addon running, use `addonctl detach`.",
		Example: `  addonctl delete monitoring --dry-run
  addonctl delete monitoring --wait`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			outcome, err := c.publish(command.Context(), adminv1alpha1.PublicationSpec{Delete: args})
			if err != nil {
				return err
			}
			return c.finish(command.Context(), outcome, args...)
		},
	}
	c.addTo(command)
	c.addForce(command)
	command.Flags().Lookup("wait").Usage = "Wait until the addon is gone from every cluster"
	return command
}

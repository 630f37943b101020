package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/pkg/admission"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/resolve"
)

func newDetachCommand(e *env) *cobra.Command {
	var timeout time.Duration
	command := &cobra.Command{
		Use:   "detach ADDON",
		Short: "Stop managing an addon and leave it running on every cluster",
		Long: "detach tells every cluster to let go of the addon's objects, then deletes the ClusterManagementAddOn.\n" +
			"The addon's configs and policy stay. A cluster that is offline lets go on its return.",
		Example: `  addonctl detach monitoring`,
		Args:    cobra.ExactArgs(1),
		RunE: e.onAddon(func(ctx context.Context, hub *addons, state addonState) error {
			if err := hub.detach(ctx, state, timeout); err != nil {
				return err
			}
			e.printf("addon %s is detached, and keeps running\n", state.addon.Name)
			return nil
		}),
	}
	command.Flags().DurationVar(&timeout, "timeout", 10*time.Minute, "How long to wait for the hub")
	return command
}

func (a *addons) detach(ctx context.Context, state addonState, timeout time.Duration) error {
	name, addons := state.addon.Name, a.ocm.ClusterManagementAddOns()
	if !resolve.Templated(state.addon) || resolve.SelfManaged(state.addon) {
		return fmt.Errorf("addon %s has a manager of its own, which would uninstall it: only template addons can be detached", name)
	}
	deletion := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(state.addon.UID)), DryRun: []string{metav1.DryRunAll}}
	if err := addons.Delete(ctx, name, deletion); err != nil {
		return fmt.Errorf("nothing was changed, because the addon could not be deleted afterwards: %w", err)
	}
	if err := a.annotate(ctx, state, v1alpha1.DetachAnnotation, "true"); err != nil {
		return err
	}
	// Deleting the addon before every cluster has the word would uninstall it from the rest.
	err := wait.PollUntilContextTimeout(ctx, time.Second, timeout, false, func(ctx context.Context) (bool, error) {
		installs, err := a.installs(ctx, name)
		return err == nil && !slices.ContainsFunc(installs, func(install addonv1alpha1.ManagedClusterAddOn) bool {
			sealed, err := admission.Read(&install)
			return err != nil || sealed.Removal == ""
		}), err
	})
	if err != nil {
		return fmt.Errorf("waiting for the hub to tell every cluster (nothing was uninstalled; run this again): %w", err)
	}
	deletion.DryRun = nil
	return addons.Delete(ctx, name, deletion)
}

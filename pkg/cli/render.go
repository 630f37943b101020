package cli

import (
	"cmp"
	"errors"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/cli/offline"
)

func newRenderCommand(e *env) *cobra.Command {
	var files fileFlags
	var query offline.Query
	var format outputFormat
	command := &cobra.Command{
		Use:   "render [ADDON] -f FILE|DIR|- --cluster NAME",
		Short: "Print the manifests that a cluster would run, from files alone",
		Long: "render needs no hub and reads no kubeconfig. The files hold the addon and its configs and, where they matter, the cluster's\n" +
			"ManagedCluster and ManagedClusterAddOn and the Placements. The output has the values of the addon's Secrets.",
		Example: `  addonctl render -f monitoring/ --cluster edge-1

  # With the configs of one placement
  addonctl render -f monitoring/ --cluster edge-1 --placement fleet/prod

  # With a real cluster's labels and claims
  kubectl get managedcluster edge-1 -o yaml | addonctl render -f monitoring/ -f - --cluster edge-1`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if query.Cluster == "" {
				return errors.New("--cluster is required")
			}
			query.AddOn, query.Now = cmp.Or(args...), time.Now()
			documents, err := e.readInNamespace(files)
			if err != nil {
				return err
			}
			loaded, err := offline.Load(documents, cmp.Or(*e.hub.Namespace, metav1.NamespaceDefault))
			if err != nil {
				return err
			}
			result, err := loaded.Render(query)
			if err != nil {
				return err
			}
			e.warnAll(result.Notes)
			return e.printObjects(format, result.Objects)
		},
	}
	files.addTo(command)
	format.addTo(command)
	command.Flags().StringVar(&query.Cluster, "cluster", "", "The managed cluster's `NAME`")
	command.Flags().StringVar(&query.Placement, "placement", "", "Use the configs of this placement (`NAMESPACE/NAME`)")
	return command
}

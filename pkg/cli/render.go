package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/cli/offline"
	"github.com/wheelwright-ocm/wheelwright/pkg/helm"
	"github.com/wheelwright-ocm/wheelwright/pkg/source/chart"
)

func newRenderCommand(e *env) *cobra.Command {
	var files fileFlags
	var query offline.Query
	var format outputFormat
	var checkout string
	command := &cobra.Command{
		Use:   "render [ADDON] -f FILE|DIR|- --cluster NAME",
		Short: "Print the manifests that a cluster would run, from files alone",
		Long: "render needs no hub and reads no kubeconfig. The files hold the addon and its configs and, where they matter, the cluster's\n" +
			"ManagedCluster and ManagedClusterAddOn and the Placements. The output has the values of the addon's Secrets.\n" +
			"A chart is fetched from its source as it is now, with the credentials of a Secret among the files.",
		Example: `  addonctl render -f monitoring/ --cluster edge-1

  # With the configs of one placement
  addonctl render -f monitoring/ --cluster edge-1 --placement fleet/prod

  # With a real cluster's labels and claims
  kubectl get managedcluster edge-1 -o yaml | addonctl render -f monitoring/ -f - --cluster edge-1`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if query.Cluster == "" {
				return errors.New("--cluster is required")
			}
			query.AddOn, query.Now = cmp.Or(args...), time.Now()
			query.Chart = func(source v1alpha1.ChartSource, credentials map[string][]byte) (v1alpha1.Snapshot, error) {
				c, err := getChart(command.Context(), checkout, source, credentials)
				if err != nil {
					return v1alpha1.Snapshot{}, err
				}
				return c.Snapshot, nil
			}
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
	command.Flags().StringVar(&checkout, "checkout", ".", "The `DIR` that an AddOnChart's source.path starts from: the root of its Git repository")
	return command
}

func getChart(ctx context.Context, checkout string, source v1alpha1.ChartSource, credentials map[string][]byte) (*chart.Chart, error) {
	if source.Path == "" {
		return new(chart.Fetcher).Fetch(ctx, source, credentials)
	}
	root, err := os.OpenRoot(checkout)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	archive, err := helm.Pack(root.FS(), path.Clean(source.Path))
	if err != nil {
		return nil, fmt.Errorf("spec.source.path, from --checkout %s: %w", checkout, err)
	}
	return chart.Open(archive)
}

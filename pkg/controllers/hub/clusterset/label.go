package clusterset

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"

	"github.com/wheelwright-ocm/wheelwright/pkg/common/controller"
	"github.com/wheelwright-ocm/wheelwright/pkg/controllers/hub/hubapi"
)

// newLabelController puts a cluster without a set in the default one. OCM uses a webhook, but the API server may be
// unable to call this hub.
func newLabelController(api *hubapi.API) *controller.Controller {
	clusters := api.ClusterInformers.Cluster().V1().ManagedClusters()
	lister := clusters.Lister()
	queue := controller.New("default-cluster-set", 4, func(ctx context.Context, name string) error {
		cluster, err := lister.Get(name)
		if err == nil && lacksSet(cluster) {
			labelled := cluster.ObjectMeta.DeepCopy()
			metav1.SetMetaDataLabel(labelled, clusterv1beta2.ClusterSetLabel, defaultSet)
			_, err = api.ClusterPatcher().PatchLabelAnnotations(ctx, cluster, *labelled, cluster.ObjectMeta)
		}
		if apierrors.IsNotFound(err) {
			return nil
		}
		return err
	})
	controller.WatchChanges(queue, clusters.Informer(), controller.ByName, func(_, after *clusterv1.ManagedCluster) bool { return lacksSet(after) })
	return queue
}

func lacksSet(cluster *clusterv1.ManagedCluster) bool {
	return cluster.DeletionTimestamp == nil && cluster.Labels[clusterv1beta2.ClusterSetLabel] == ""
}

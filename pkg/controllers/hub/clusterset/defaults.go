package clusterset

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"

	"github.com/wheelwright-ocm/wheelwright/pkg/common/controller"
	"github.com/wheelwright-ocm/wheelwright/pkg/controllers/hub/hubapi"
)

// newDefaultsController does what OCM's webhook does, since the API server may be unable to call this hub: it puts a
// cluster without a set in the default one, and dates taints, so that tolerationSeconds has a start.
func newDefaultsController(api *hubapi.API) *controller.Controller {
	clusters := api.ClusterInformers.Cluster().V1().ManagedClusters()
	lister := clusters.Lister()
	queue := controller.New("cluster-defaults", 4, func(ctx context.Context, name string) error {
		cluster, err := lister.Get(name)
		if err == nil && lacksDefaults(cluster) {
			_, err = api.Cluster.ClusterV1().ManagedClusters().Update(ctx, withDefaults(cluster, metav1.Now()), metav1.UpdateOptions{})
		}
		if apierrors.IsNotFound(err) {
			return nil
		}
		return err
	})
	controller.WatchChanges(queue, clusters.Informer(), controller.ByName, func(_, after *clusterv1.ManagedCluster) bool { return lacksDefaults(after) })
	return queue
}

func lacksDefaults(cluster *clusterv1.ManagedCluster) bool {
	undated := func(taint clusterv1.Taint) bool { return taint.TimeAdded.IsZero() }
	return cluster.DeletionTimestamp == nil &&
		(cluster.Labels[clusterv1beta2.ClusterSetLabel] == "" || slices.ContainsFunc(cluster.Spec.Taints, undated))
}

func withDefaults(cluster *clusterv1.ManagedCluster, now metav1.Time) *clusterv1.ManagedCluster {
	cluster = cluster.DeepCopy()
	if cluster.Labels[clusterv1beta2.ClusterSetLabel] == "" {
		metav1.SetMetaDataLabel(&cluster.ObjectMeta, clusterv1beta2.ClusterSetLabel, defaultSet)
	}
	for i := range cluster.Spec.Taints {
		if taint := &cluster.Spec.Taints[i]; taint.TimeAdded.IsZero() {
			taint.TimeAdded = now
		}
	}
	return cluster
}

package hubapi

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"open-cluster-management.io/sdk-go/pkg/patcher"
)

// ClusterPatcher writes ManagedClusters.
func (a *API) ClusterPatcher() patcher.Patcher[*clusterv1.ManagedCluster, clusterv1.ManagedClusterSpec, clusterv1.ManagedClusterStatus] {
	return patcher.NewPatcher[*clusterv1.ManagedCluster, clusterv1.ManagedClusterSpec, clusterv1.ManagedClusterStatus](a.Cluster.ClusterV1().ManagedClusters())
}

// ByClusterLabel keys an object of ClusterKubeInformers by its cluster.
func ByClusterLabel(obj metav1.Object) []string {
	return []string{obj.GetLabels()[clusterv1.ClusterNameLabelKey]}
}

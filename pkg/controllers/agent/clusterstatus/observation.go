package clusterstatus

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1alpha1 "open-cluster-management.io/api/cluster/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/pkg/common/conditions"
)

const (
	// maxClaims bounds the size of a ManagedCluster, of which the hub caches one for each cluster.
	maxClaims = 100
	// claimsTruncated is a condition that exists only while there are more claims than that.
	claimsTruncated = "ClusterClaimsTruncated"
	// localOnlyLabel keeps a claim from the hub.
	localOnlyLabel = "open-cluster-management.io/spoke-only"
)

// observation is what the agent sees of its cluster.
type observation struct {
	healthy bool
	version string
	nodes   []*corev1.Node
	claims  []*clusterv1alpha1.ClusterClaim
}

// applyTo returns the status with the agent's part of it brought up to date.
func (o observation) applyTo(current clusterv1.ManagedClusterStatus, now time.Time) clusterv1.ManagedClusterStatus {
	status := *current.DeepCopy()
	conditions.Set(&status.Conditions, now, clusterv1.ManagedClusterConditionJoined, metav1.ConditionTrue,
		"ManagedClusterJoined", "The cluster's agent has joined the hub")
	if !o.healthy {
		conditions.Set(&status.Conditions, now, clusterv1.ManagedClusterConditionAvailable, metav1.ConditionFalse,
			"ManagedClusterKubeAPIServerUnavailable", "The cluster's API server fails its health check; the agent's log has the cause")
		return status
	}
	conditions.Set(&status.Conditions, now, clusterv1.ManagedClusterConditionAvailable, metav1.ConditionTrue,
		"ManagedClusterAvailable", "The cluster's API server is healthy")
	status.Version.Kubernetes = o.version

	status.Capacity, status.Allocatable = clusterv1.ResourceList{}, clusterv1.ResourceList{}
	for _, node := range o.nodes {
		add(status.Capacity, node.Status.Capacity)
		if !node.Spec.Unschedulable {
			add(status.Allocatable, node.Status.Allocatable)
		}
	}

	status.ClusterClaims = reportedClaims(o.claims)
	if len(o.claims) > maxClaims {
		conditions.Set(&status.Conditions, now, claimsTruncated, metav1.ConditionTrue, "TooManyClaims",
			fmt.Sprintf("The cluster has %d ClusterClaims, and the limit is %d; the last by name are left out", len(o.claims), maxClaims))
	} else {
		meta.RemoveStatusCondition(&status.Conditions, claimsTruncated)
	}
	return status
}

func add(total clusterv1.ResourceList, resources corev1.ResourceList) {
	for name, quantity := range resources {
		sum := total[clusterv1.ResourceName(name)]
		sum.Add(quantity)
		total[clusterv1.ResourceName(name)] = sum
	}
}

// reportedClaims puts the well-known claims first, so that the limit never costs one of those.
func reportedClaims(claims []*clusterv1alpha1.ClusterClaim) []clusterv1.ManagedClusterClaim {
	var wellKnown, custom []clusterv1.ManagedClusterClaim
	for _, claim := range slices.SortedFunc(slices.Values(claims), func(a, b *clusterv1alpha1.ClusterClaim) int { return cmp.Compare(a.Name, b.Name) }) {
		reported := clusterv1.ManagedClusterClaim{Name: claim.Name, Value: claim.Spec.Value}
		if slices.Contains(clusterv1alpha1.ReservedClusterClaimNames[:], claim.Name) {
			wellKnown = append(wellKnown, reported)
		} else {
			custom = append(custom, reported)
		}
	}
	return slices.Concat(wellKnown, custom)[:min(len(claims), maxClaims)]
}

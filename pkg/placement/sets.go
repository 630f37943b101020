package placement

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	clustersdk "open-cluster-management.io/sdk-go/pkg/apis/cluster/v1beta2"
)

// SetSelector returns the selector of a set's members.
func SetSelector(set *clusterv1beta2.ManagedClusterSet) (labels.Selector, error) {
	if spec := set.Spec.ClusterSelector; spec.LabelSelector != nil && spec.SelectorType != clusterv1beta2.LabelSelector {
		return nil, errors.New("spec.clusterSelector.labelSelector needs selectorType LabelSelector")
	}
	members, err := clustersdk.BuildClusterSelector(set)
	if err != nil {
		return nil, fmt.Errorf("spec.clusterSelector: %w", err)
	}
	return members, nil
}

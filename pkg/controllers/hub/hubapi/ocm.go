package hubapi

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	operatorv1 "open-cluster-management.io/api/operator/v1"
)

// ClusterManagers reads the objects through which OCM's operator runs a hub. There are none where OCM is not installed.
func (a *API) ClusterManagers(ctx context.Context) ([]operatorv1.ClusterManager, error) {
	var managers operatorv1.ClusterManagerList
	list, err := a.Dynamic.Resource(schema.GroupVersion(operatorv1.GroupVersion).WithResource("clustermanagers")).List(ctx, metav1.ListOptions{})
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(list.UnstructuredContent(), &managers)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("looking for OCM's ClusterManager: %w", err)
	}
	return managers.Items, nil
}

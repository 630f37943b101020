package membership

import (
	"context"
	"errors"
	"fmt"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/apierr"
	"github.com/wheelwright-ocm/wheelwright/pkg/registration"
)

// createdAnnotation marks a namespace that the hub made, and so may delete.
const createdAnnotation = v1alpha1.GroupName + "/created-for-cluster"

var errNamespaceTerminating = errors.New("the cluster's namespace is being deleted; it is made again once it is gone")

// labelled returns the metadata of an object that the hub keeps for a cluster. The label puts it in the hub's caches.
func labelled(cluster, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: map[string]string{clusterv1.ClusterNameLabelKey: cluster}}
}

func labelPatch(cluster string) []byte {
	return fmt.Appendf(nil, `{"metadata":{"labels":{%q:%q}}}`, clusterv1.ClusterNameLabelKey, cluster)
}

func (r *reconciler) ensureNamespace(ctx context.Context, cluster string) error {
	namespaces := r.api.Kube.CoreV1().Namespaces()
	namespace, err := r.namespaces.Get(cluster)
	if apierrors.IsNotFound(err) {
		namespace = &corev1.Namespace{ObjectMeta: labelled(cluster, cluster)}
		namespace.Annotations = map[string]string{createdAnnotation: cluster}
		namespace, err = namespaces.Create(ctx, namespace, metav1.CreateOptions{})
	}
	if apierrors.IsAlreadyExists(err) {
		namespace, err = namespaces.Patch(ctx, cluster, types.MergePatchType, labelPatch(cluster), metav1.PatchOptions{})
	}
	if err == nil && namespace.DeletionTimestamp != nil {
		return errNamespaceTerminating
	}
	return err
}

// ensureLease makes the lease here because a cluster's right to create one could not be limited to its name.
func (r *reconciler) ensureLease(ctx context.Context, cluster string) error {
	leases := r.api.Kube.CoordinationV1().Leases(cluster)
	_, err := r.leases.Leases(cluster).Get(registration.LeaseName)
	if apierrors.IsNotFound(err) {
		_, err = leases.Create(ctx, &coordinationv1.Lease{
			ObjectMeta: labelled(cluster, registration.LeaseName),
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: new(registration.LeaseName), RenewTime: new(metav1.NowMicro())},
		}, metav1.CreateOptions{})
	}
	if apierrors.IsAlreadyExists(err) {
		_, err = leases.Patch(ctx, registration.LeaseName, types.MergePatchType, labelPatch(cluster), metav1.PatchOptions{})
	}
	return err
}

// releaseNamespace deletes the cluster's namespace if the hub made it, and otherwise only the lease in it.
func (r *reconciler) releaseNamespace(ctx context.Context, cluster string) error {
	namespaces := r.api.Kube.CoreV1().Namespaces()
	namespace, err := namespaces.Get(ctx, cluster, metav1.GetOptions{})
	switch {
	case err != nil || namespace.DeletionTimestamp != nil:
	case namespace.Annotations[createdAnnotation] == cluster:
		err = namespaces.Delete(ctx, cluster, *metav1.NewPreconditionDeleteOptions(string(namespace.UID)))
	default:
		err = r.api.Kube.CoordinationV1().Leases(cluster).Delete(ctx, registration.LeaseName, metav1.DeleteOptions{})
	}
	return apierr.IgnoreNotFound(err)
}

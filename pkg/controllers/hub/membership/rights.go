package membership

import (
	"context"
	"errors"
	"slices"

	certificatesv1 "k8s.io/api/certificates/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/apierr"
	"github.com/wheelwright-ocm/wheelwright/pkg/registration"
)

// The roles that all clusters share, from deploy/hub.
var (
	namespaceRole = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "wheelwright:cluster"}
	snapshotRole  = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: "wheelwright:snapshot-reader"}
)

// rightsName names each of a cluster's RBAC objects.
func rightsName(cluster string) string { return "wheelwright:cluster:" + cluster }

// clusterRules are a cluster's rights outside any namespace. OCM's agent lists and watches certificate requests.
func clusterRules(cluster string) []rbacv1.PolicyRule {
	own := []string{cluster}
	return []rbacv1.PolicyRule{
		{APIGroups: []string{clusterv1.GroupName}, Resources: []string{"managedclusters"}, ResourceNames: own, Verbs: []string{"get", "list", "watch"}},
		{APIGroups: []string{clusterv1.GroupName}, Resources: []string{"managedclusters/status"}, ResourceNames: own, Verbs: []string{"update", "patch"}},
		{APIGroups: []string{certificatesv1.GroupName}, Resources: []string{"certificatesigningrequests"}, Verbs: []string{"get", "list", "watch", "create"}},
	}
}

func (r *reconciler) grant(ctx context.Context, cluster string) error {
	rbac := r.api.Kube.RbacV1()
	object := labelled(cluster, rightsName(cluster))
	subjects := []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: registration.Group(cluster)}}
	bind := func(namespace string, role rbacv1.RoleRef) error {
		return ensure(ctx, rbac.RoleBindings(namespace), r.roleBindings.RoleBindings(namespace).Get,
			&rbacv1.RoleBinding{ObjectMeta: object, RoleRef: role, Subjects: subjects},
			func(have *rbacv1.RoleBinding) bool {
				return have.RoleRef == role && slices.Equal(have.Subjects, subjects)
			})
	}
	rules := clusterRules(cluster)
	ownRole := rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: object.Name}
	// The agent starts work when it can read its ManagedCluster, so that right comes last.
	return errors.Join(
		bind(cluster, namespaceRole),
		bind(v1alpha1.SnapshotNamespace, snapshotRole),
		ensure(ctx, rbac.ClusterRoles(), r.clusterRoles.Get,
			&rbacv1.ClusterRole{ObjectMeta: object, Rules: rules},
			func(have *rbacv1.ClusterRole) bool { return equality.Semantic.DeepEqual(have.Rules, rules) }),
		ensure(ctx, rbac.ClusterRoleBindings(), r.clusterRoleBindings.Get,
			&rbacv1.ClusterRoleBinding{ObjectMeta: object, RoleRef: ownRole, Subjects: subjects},
			func(have *rbacv1.ClusterRoleBinding) bool {
				return have.RoleRef == ownRole && slices.Equal(have.Subjects, subjects)
			}),
	)
}

// revoke deletes what the caches show. An object that they show only later queues the cluster again.
func (r *reconciler) revoke(ctx context.Context, cluster string) error {
	rbac, name := r.api.Kube.RbacV1(), rightsName(cluster)
	return errors.Join(
		discard(ctx, rbac.RoleBindings(v1alpha1.SnapshotNamespace), r.roleBindings.RoleBindings(v1alpha1.SnapshotNamespace).Get, name),
		discard(ctx, rbac.RoleBindings(cluster), r.roleBindings.RoleBindings(cluster).Get, name),
		discard(ctx, rbac.ClusterRoleBindings(), r.clusterRoleBindings.Get, name),
		discard(ctx, rbac.ClusterRoles(), r.clusterRoles.Get, name),
	)
}

type writer[T metav1.Object] interface {
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
	Delete(context.Context, string, metav1.DeleteOptions) error
}

func ensure[T metav1.Object](ctx context.Context, client writer[T], cached func(string) (T, error), want T, isRight func(T) bool) error {
	have, err := cached(want.GetName())
	if err == nil && isRight(have) {
		return nil
	}
	if apierrors.IsNotFound(err) {
		if _, err := client.Create(ctx, want, metav1.CreateOptions{}); !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	_, err = client.Update(ctx, want, metav1.UpdateOptions{})
	return err
}

func discard[T metav1.Object](ctx context.Context, client writer[T], cached func(string) (T, error), name string) error {
	_, err := cached(name)
	if err == nil {
		err = client.Delete(ctx, name, metav1.DeleteOptions{})
	}
	return apierr.IgnoreNotFound(err)
}

package registration

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

const (
	// PermissionLabel marks the RoleBindings that carry out a template's hubPermissions.
	PermissionLabel = v1alpha1.GroupName + "/hub-permission"
	// TokenLabel marks the objects of a token identity, and TokenAddOnLabel names their addon. Both are OCM's.
	TokenLabel      = "addon.open-cluster-management.io/token-infrastructure"
	TokenAddOnLabel = "addon.open-cluster-management.io/name"
)

// Bindings returns the RoleBindings that a template's registrations ask for, bound to the addon's token identity or
// else to its Group. No part of a name but the last can hold a colon, so no two names collide.
func (a AddOn) Bindings(specs []addonv1alpha1.RegistrationSpec, token bool) []*rbacv1.RoleBinding {
	var bindings []*rbacv1.RoleBinding
	for _, spec := range specs {
		if spec.Type != addonv1alpha1.RegistrationTypeKubeClient || spec.KubeClient == nil {
			continue
		}
		for _, permission := range spec.KubeClient.HubPermissions {
			namespace, role := a.scope(permission)
			name := fmt.Sprintf("wheelwright:addon:%s:%s:%s:%s", a.Cluster, a.Name, strings.ToLower(role.Kind), role.Name)
			if slices.ContainsFunc(bindings, func(b *rbacv1.RoleBinding) bool { return b.Namespace == namespace && b.Name == name }) {
				continue
			}
			bindings = append(bindings, &rbacv1.RoleBinding{
				ObjectMeta: a.permission(namespace, name),
				RoleRef:    role,
				Subjects:   []rbacv1.Subject{a.subject(token)},
			})
		}
	}
	return bindings
}

func (a AddOn) subject(token bool) rbacv1.Subject {
	if token {
		return rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: a.Cluster, Name: a.ServiceAccount()}
	}
	return group(a.Group())
}

func (a AddOn) permission(namespace, name string) metav1.ObjectMeta {
	labels := map[string]string{PermissionLabel: "true", clusterv1.ClusterNameLabelKey: a.Cluster, addonv1alpha1.AddonLabelKey: a.Name}
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels}
}

func (a AddOn) scope(permission addonv1alpha1.HubPermissionConfig) (namespace string, role rbacv1.RoleRef) {
	if permission.Type == addonv1alpha1.HubPermissionsBindingCurrentCluster {
		return a.Cluster, rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: permission.CurrentCluster.ClusterRoleName}
	}
	single := permission.SingleNamespace
	return single.Namespace, rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: single.RoleRef.Kind, Name: single.RoleRef.Name}
}

// TokenIdentity returns the addon's ServiceAccount, and what lets its cluster ask for that one's tokens. They equal
// OCM's, so that either manager takes over the other's without a write.
func (a AddOn) TokenIdentity() (*corev1.ServiceAccount, *rbacv1.Role, *rbacv1.RoleBinding) {
	named := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: a.Cluster, Name: name, Labels: map[string]string{TokenLabel: "true", TokenAddOnLabel: a.Name}}
	}
	core, tokens := []string{corev1.GroupName}, []string{"serviceaccounts/token"}
	role := &rbacv1.Role{ObjectMeta: named(a.Name + "-token-role"), Rules: []rbacv1.PolicyRule{
		{APIGroups: core, Resources: tokens, ResourceNames: []string{a.ServiceAccount()}, Verbs: []string{"create"}},
		// Only OCM's gRPC server knows this verb.
		{APIGroups: core, Resources: tokens, Verbs: []string{"subscribe"}},
	}}
	return &corev1.ServiceAccount{ObjectMeta: named(a.ServiceAccount())}, role, &rbacv1.RoleBinding{
		ObjectMeta: named(role.Name),
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role.Name},
		// The second is the cluster's group on a hub whose authenticator reserves the prefix "system:".
		Subjects: []rbacv1.Subject{group(Group(a.Cluster)), group(strings.TrimPrefix(Group(a.Cluster), "system:"))},
	}
}

// TokenReadyMessage is the message of ConditionTokenReady. A klusterlet parses the UID out of it.
func TokenReadyMessage(account *corev1.ServiceAccount) string {
	return fmt.Sprintf("ServiceAccount %s/%s (UID: %s) is ready", account.Namespace, account.Name, account.UID)
}

func group(name string) rbacv1.Subject {
	return rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: name}
}

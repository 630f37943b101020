package registration

import (
	rbacv1 "k8s.io/api/rbac/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

// AgentRights are what Wheelwright's agent needs on the hub when it runs as an addon beside a klusterlet.
type AgentRights struct {
	Bindings            []*rbacv1.RoleBinding
	ClusterRoles        []*rbacv1.ClusterRole
	ClusterRoleBindings []*rbacv1.ClusterRoleBinding
}

// AgentRights returns them for this cluster's identity alone, and nothing for any other addon. The roles that all
// clusters share are in deploy/hub/agent-roles.yaml.
func (a AddOn) AgentRights(token bool) AgentRights {
	if a.Name != v1alpha1.AgentAddOn {
		return AgentRights{}
	}
	name, subjects := "wheelwright:agent:"+a.Cluster, []rbacv1.Subject{a.subject(token)}
	role := func(kind, name string) rbacv1.RoleRef {
		return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name}
	}
	return AgentRights{
		Bindings: []*rbacv1.RoleBinding{
			{ObjectMeta: a.permission(a.Cluster, name), RoleRef: role("ClusterRole", "wheelwright:agent-addon"), Subjects: subjects},
			{ObjectMeta: a.permission(v1alpha1.SnapshotNamespace, name), RoleRef: role("Role", "wheelwright:snapshot-reader"), Subjects: subjects},
		},
		ClusterRoles: []*rbacv1.ClusterRole{{ObjectMeta: a.permission("", name), Rules: []rbacv1.PolicyRule{{
			APIGroups: []string{clusterv1.GroupName}, Resources: []string{"managedclusters"}, ResourceNames: []string{a.Cluster}, Verbs: []string{"get", "list", "watch"},
		}}}},
		ClusterRoleBindings: []*rbacv1.ClusterRoleBinding{{ObjectMeta: a.permission("", name), RoleRef: role("ClusterRole", name), Subjects: subjects}},
	}
}

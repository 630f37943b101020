package rollout

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/resolve"
)

// AbsenceGrace is how long a reachable cluster must be out of a placement's whole decisions before that counts.
const AbsenceGrace = 15 * time.Second

// assignClusters puts each cluster that has the addon, or is to have it, in one lane: that of the last placement that selects it.
func (p *pass) assignClusters() {
	listed := slices.Clone(p.lanes)
	installs := make(map[string]*Install, len(p.Installs))
	for _, install := range p.Installs {
		installs[install.Namespace] = install
	}

	assigned := make(map[string]bool, len(installs))
	for i, l := range slices.Backward(listed) {
		for _, selected := range l.selection.Clusters {
			if !assigned[selected.Name] {
				assigned[selected.Name] = true
				p.assign(p.newMember(selected.Name, installs[selected.Name]), listed, i, selected.Group)
			}
		}
	}
	var unselected []*Install
	for _, install := range p.Installs {
		if !assigned[install.Namespace] {
			unselected = append(unselected, install)
		}
	}
	// Status must not depend on the order of a cache.
	slices.SortFunc(unselected, func(a, b *Install) int { return strings.Compare(a.Namespace, b.Namespace) })
	for _, install := range unselected {
		m := p.newMember(install.Namespace, install)
		if resolve.Manual(p.Addon) {
			p.lane("").add(m)
		} else {
			p.assign(m, listed, -1, GroupID{})
		}
	}
}

// assign places a cluster that listed[selectedBy] selects, or none if that is negative. A cluster that seems to have
// dropped out of its placement stays there until that is certain: it may be offline and so tainted, its decision may be
// moving, or the placement that should have it may be missing.
func (p *pass) assign(m *member, listed []*lane, selectedBy int, group GroupID) {
	if m.install == nil && (m.cluster == nil || m.cluster.DeletionTimestamp != nil || !m.cluster.Spec.HubAcceptsClient) {
		return
	}
	home, homeGroup := "", GroupID{}
	if a := m.admission(); a != nil {
		home, homeGroup = a.Placement, GroupID{a.Group, a.GroupName}
	}
	homeAt := slices.IndexFunc(listed, func(l *lane) bool { return l.Placement == home })
	certain := !slices.ContainsFunc(listed[selectedBy+1:], func(l *lane) bool { return l.selection.Certainty != Known })

	move := selectedBy >= 0 && homeAt <= selectedBy && (homeAt >= 0 || home == "" || certain)
	if !move {
		m.absent, m.Group = true, homeGroup
		if certain && (m.online || m.cluster == nil) {
			since, counting := p.AbsentSince[m.Name]
			if !counting {
				since = p.Now
			}
			p.out.AbsentSince[m.Name] = since
			m.deselected = selectedBy < 0
			if p.reached(since.Add(AbsenceGrace)) {
				move, m.leaving = selectedBy >= 0, m.deselected
			}
		}
	}
	if move {
		m.absent, m.Group = false, group
		listed[selectedBy].add(m)
	} else {
		p.lane(home).add(m)
	}
}

func (l *lane) add(m *member) {
	l.members = append(l.members, m)
}

func (p *pass) newMember(name string, install *Install) *member {
	m := &member{install: install, cluster: p.Fleet.Cluster(name)}
	m.Name, m.online = name, Online(m.cluster)
	return m
}

// Online says that a cluster can take a release, and that its placements have no cause to drop it for being away.
func Online(cluster *clusterv1.ManagedCluster) bool {
	return cluster != nil && cluster.Spec.HubAcceptsClient &&
		meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1.ManagedClusterConditionAvailable) &&
		!slices.ContainsFunc(cluster.Spec.Taints, func(t clusterv1.Taint) bool {
			return t.Key == clusterv1.ManagedClusterTaintUnreachable || t.Key == clusterv1.ManagedClusterTaintUnavailable
		})
}

package rollout

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1alpha1 "open-cluster-management.io/api/cluster/v1alpha1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
)

// Certainty says how far a placement's decisions can be relied on.
type Certainty int

const (
	// Missing means that there is no such Placement.
	Missing Certainty = iota
	// Misconfigured means that its decisions are left over from an earlier spec.
	Misconfigured
	// Settling means that its decisions are being written, so a cluster that is in none may be between two.
	Settling
	// Known means that they are whole.
	Known
)

// Selection is what a placement selects.
type Selection struct {
	Certainty Certainty
	Clusters  []Selected
	// GroupNames are those in the Placement's spec, which may have no clusters.
	GroupNames []string
	GroupSize  intstr.IntOrString
	// Unsatisfied is the Placement's own word on why it selects too few clusters, if it does.
	Unsatisfied string
}

// Selected is one cluster of a selection.
type Selected struct {
	Name  string
	Group GroupID
}

// Select reads a placement's decisions. The placement is nil if it does not exist.
func Select(placement *clusterv1beta1.Placement, decisions []*clusterv1beta1.PlacementDecision) Selection {
	if placement == nil || placement.DeletionTimestamp != nil {
		return Selection{Certainty: Missing}
	}
	groups := placement.Spec.DecisionStrategy.GroupStrategy
	s := Selection{GroupSize: groups.ClustersPerDecisionGroup}
	for _, g := range groups.DecisionGroups {
		s.GroupNames = append(s.GroupNames, g.GroupName)
	}

	decisions = slices.SortedFunc(slices.Values(decisions), func(a, b *clusterv1beta1.PlacementDecision) int {
		// Their names end in a number.
		if len(a.Name) != len(b.Name) {
			return len(a.Name) - len(b.Name)
		}
		return strings.Compare(a.Name, b.Name)
	})
	seen := make(map[string]bool, placement.Status.NumberOfSelectedClusters)
	entries := 0
	for _, decision := range decisions {
		// Without the label, which a scheduler of someone's own may leave out, there is one group.
		index, _ := strconv.ParseInt(decision.Labels[clusterv1beta1.DecisionGroupIndexLabel], 10, 32)
		group := GroupID{Index: int32(index), Name: decision.Labels[clusterv1beta1.DecisionGroupNameLabel]}
		for _, d := range decision.Status.Decisions {
			if d.ClusterName == "" {
				continue
			}
			if entries++; !seen[d.ClusterName] {
				seen[d.ClusterName] = true
				s.Clusters = append(s.Clusters, Selected{Name: d.ClusterName, Group: group})
			}
		}
	}

	satisfied := meta.FindStatusCondition(placement.Status.Conditions, clusterv1beta1.PlacementConditionSatisfied)
	if satisfied != nil && satisfied.Status != metav1.ConditionTrue {
		s.Unsatisfied = satisfied.Message
	}
	switch {
	case entries != len(seen):
		s.Certainty = Settling
	case strings.EqualFold(placement.Annotations[clusterv1beta1.PlacementDisableAnnotation], "true"):
		// Someone else writes the decisions, and owes the Placement no status.
		s.Certainty = Known
	case meta.IsStatusConditionTrue(placement.Status.Conditions, clusterv1beta1.PlacementConditionMisconfigured):
		s.Certainty = Misconfigured
	case satisfied == nil, entries != int(placement.Status.NumberOfSelectedClusters),
		satisfied.ObservedGeneration != 0 && satisfied.ObservedGeneration != placement.Generation:
		s.Certainty = Settling
	default:
		s.Certainty = Known
	}
	return s
}

func (s Selection) hasGroup(name string) bool {
	return slices.Contains(s.GroupNames, name) || s.hasClustersIn(name)
}

func (s Selection) hasClustersIn(group string) bool {
	return slices.ContainsFunc(s.Clusters, func(c Selected) bool { return c.Group.Name == group })
}

// pinGroups names the mandatory groups that are given by index and have no clusters. An empty group is left out of the
// decisions, so its index passes to the next one: a canary that is offline would make production the canary.
func (s Selection) pinGroups(mandatory []clusterv1alpha1.MandatoryDecisionGroup) []clusterv1alpha1.MandatoryDecisionGroup {
	mandatory = slices.Clone(mandatory)
	for i, m := range mandatory {
		if at := int(m.GroupIndex); m.GroupName == "" && at >= 0 && at < len(s.GroupNames) && !s.hasClustersIn(s.GroupNames[at]) {
			mandatory[i].GroupName = s.GroupNames[at]
		}
	}
	return mandatory
}

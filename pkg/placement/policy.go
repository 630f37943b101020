// Package placement decides which clusters a Placement selects and how its PlacementDecisions hold them.
package placement

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
)

// Policy is a Placement that has been checked and compiled. It is safe for concurrent use.
type Policy struct {
	placement *clusterv1beta1.Placement
	scores    ScoreLister

	anyBound   bool
	setNames   []string
	sets       []labels.Selector
	predicates []selector
	groups     []namedGroup
	groupSize  groupSize
	weights    map[prioritizer]int64
	scorePause time.Duration
}

// Compile checks a Placement, given the sets that are bound to its namespace. An error is for Misconfigured to report.
func Compile(placement *clusterv1beta1.Placement, bound []*clusterv1beta2.ManagedClusterSet, scores ScoreLister) (*Policy, error) {
	p := &Policy{placement: placement, scores: scores, anyBound: len(bound) > 0}
	err := errors.Join(
		checkBasics(placement),
		p.compileSets(bound),
		p.compilePredicates(),
		checkTolerations(placement.Spec.Tolerations),
		p.compileWeights(),
		p.compileScorePause(),
		p.compileGroups(),
	)
	if err != nil {
		return nil, err
	}
	return p, nil
}

func checkBasics(placement *clusterv1beta1.Placement) error {
	spec := placement.Spec
	switch {
	case len(placement.Name) > content.LabelValueMaxLength:
		return fmt.Errorf("metadata.name labels the decisions, so it can have at most %d characters", content.LabelValueMaxLength)
	case spec.NumberOfClusters != nil && *spec.NumberOfClusters < 0:
		return errors.New("spec.numberOfClusters must not be negative")
	case len(spec.SpreadPolicy.SpreadConstraints) > 0:
		return errors.New("spec.spreadPolicy is not supported: use a Placement with numberOfClusters for each topology")
	}
	return nil
}

func (p *Policy) compileSets(bound []*clusterv1beta2.ManagedClusterSet) error {
	wanted := p.placement.Spec.ClusterSets
	byName := func(a, b *clusterv1beta2.ManagedClusterSet) int { return strings.Compare(a.Name, b.Name) }
	for _, set := range slices.SortedFunc(slices.Values(bound), byName) {
		if len(wanted) > 0 && !slices.Contains(wanted, set.Name) {
			continue
		}
		members, err := SetSelector(set)
		if err != nil {
			return fmt.Errorf("ManagedClusterSet %s: %w", set.Name, err)
		}
		p.setNames, p.sets = append(p.setNames, set.Name), append(p.sets, members)
	}
	return nil
}

// offered says whether the cluster exists, is not being deleted, and is in a set that the placement draws from.
func (p *Policy) offered(cluster *clusterv1.ManagedCluster) bool {
	return cluster != nil && cluster.DeletionTimestamp == nil &&
		slices.ContainsFunc(p.sets, func(set labels.Selector) bool { return set.Matches(labels.Set(cluster.Labels)) })
}

// ClusterMatters says whether a change to a cluster can change the plan. One that is new or gone is nil on that side.
func (p *Policy) ClusterMatters(before, after *clusterv1.ManagedCluster) bool {
	was, is := p.mayMatch(before), p.mayMatch(after)
	if p.offered(before) != p.offered(after) || was != is {
		return true
	}
	return is && (p.usesCEL() ||
		p.groupOf(before) != p.groupOf(after) ||
		!equality.Semantic.DeepEqual(before.Spec.Taints, after.Spec.Taints) ||
		p.weighsResources() && !equality.Semantic.DeepEqual(before.Status.Allocatable, after.Status.Allocatable))
}

// ScoreMatters says whether a change to an AddOnPlacementScore of this name can change the plan.
func (p *Policy) ScoreMatters(name string) bool {
	for by := range p.weights {
		if by.addOn.ResourceName == name {
			return true
		}
	}
	return p.usesCEL()
}

// OthersMatter says whether the decisions of other placements can change the plan.
func (p *Policy) OthersMatter() bool {
	return p.weights[balance] != 0 && (p.placement.Spec.NumberOfClusters != nil || p.recordsScores())
}

package placement

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
)

// namedGroup is an entry of spec.decisionStrategy.groupStrategy.decisionGroups.
type namedGroup struct {
	name string
	selector
}

// groupSize is clustersPerDecisionGroup.
type groupSize struct {
	amount  int
	percent bool
}

func (s groupSize) of(selected int) int {
	if s.percent {
		return max(divideUp(s.amount*selected, 100), 1)
	}
	return s.amount
}

func divideUp(a, b int) int { return (a + b - 1) / b }

func (p *Policy) compileGroups() error {
	const path = "spec.decisionStrategy.groupStrategy"
	strategy := p.placement.Spec.DecisionStrategy.GroupStrategy
	for i, group := range strategy.DecisionGroups {
		s, err := compileSelector(group.ClusterSelector.LabelSelector, group.ClusterSelector.ClaimSelector)
		if err != nil {
			return fmt.Errorf("%s.decisionGroups[%d].groupClusterSelector.%w", path, i, err)
		}
		p.groups = append(p.groups, namedGroup{name: group.GroupName, selector: s})
	}

	size := strategy.ClustersPerDecisionGroup
	if size == (intstr.IntOrString{}) {
		size = intstr.FromString("100%")
	}
	digits, percent := strings.CutSuffix(size.String(), "%")
	amount, err := strconv.ParseInt(digits, 10, 32)
	if err != nil || amount < 1 {
		return fmt.Errorf("%s.clustersPerDecisionGroup must be a positive 32-bit number or a percentage, not %q", path, size.String())
	}
	p.groupSize = groupSize{amount: int(amount), percent: percent}
	return nil
}

// groupOf returns the index of the first named group that matches the cluster, or the one after the last if none does.
func (p *Policy) groupOf(cluster *clusterv1.ManagedCluster) int {
	if i := slices.IndexFunc(p.groups, func(g namedGroup) bool { return g.matchesLabelsAndClaims(cluster) }); i >= 0 {
		return i
	}
	return len(p.groups)
}

// section is the selected clusters, in name order, of one named group or of none. It is split by size into decision groups.
type section struct {
	name     string
	clusters []string
}

func (p *Policy) sections(chosen []*candidate) []section {
	sections := make([]section, len(p.groups)+1)
	for i, group := range p.groups {
		sections[i].name = group.name
	}
	for _, c := range chosen {
		s := &sections[p.groupOf(c.ManagedCluster)]
		s.clusters = append(s.clusters, c.Name)
	}
	return sections
}

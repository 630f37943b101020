package placement

import (
	"cmp"
	"slices"
	"strings"

	clusterv1 "open-cluster-management.io/api/cluster/v1"
)

// candidate is a cluster that the placement may select.
type candidate struct {
	*clusterv1.ManagedCluster
	// selected is true if the decisions hold the cluster.
	selected bool
	// avoided is true if it has a PreferNoSelect taint that is not tolerated.
	avoided bool
	// safe is true if it is selected and no cluster outside the selection is better, Balance aside.
	safe bool
	// merit is the weighted sum of the scores that do not depend on any placement's decisions.
	merit int64
	// balance is Balance's weighted score.
	balance int64
}

func byName(a, b *candidate) int { return strings.Compare(a.Name, b.Name) }

// filter returns the candidates in name order, and how many clusters the sets offer.
func (p *Policy) filter(clusters []*clusterv1.ManagedCluster, held map[string]int64, clock *deadlines) ([]*candidate, int, error) {
	var offered []*candidate
	for _, cluster := range clusters {
		if p.offered(cluster) {
			_, selected := held[cluster.Name]
			offered = append(offered, &candidate{ManagedCluster: cluster, selected: selected})
		}
	}
	slices.SortFunc(offered, byName)

	var meter celMeter
	candidates := make([]*candidate, 0, len(offered))
	for _, c := range offered {
		matched, err := p.matches(c.ManagedCluster, &meter)
		if err != nil {
			return nil, 0, err
		}
		if !matched {
			continue
		}
		if barred, avoided := p.judgeTaints(c.Spec.Taints, c.selected, clock); !barred {
			c.avoided = avoided
			candidates = append(candidates, c)
		}
	}
	return candidates, len(offered), nil
}

// choose returns the best numberOfClusters candidates, in name order.
func (p *Policy) choose(candidates []*candidate) []*candidate {
	wanted := p.placement.Spec.NumberOfClusters
	if wanted == nil || int(*wanted) >= len(candidates) {
		return candidates
	}
	// When numberOfClusters falls, those that leave may outrank those that stay. A second round settles that before any write.
	for range 2 {
		p.rank(candidates)
		for i, c := range candidates {
			c.selected = i < int(*wanted)
		}
	}
	return slices.SortedFunc(slices.Values(candidates[:*wanted]), byName)
}

// rank puts the best candidate first. Balance alone displaces no cluster: if it did, a change to one placement, or a
// cluster that joins and that others have not selected yet, would move the workloads of unrelated placements.
func (p *Policy) rank(candidates []*candidate) {
	bestOutsider := map[bool]int64{}
	for _, c := range candidates {
		if best, found := bestOutsider[c.avoided]; !c.selected && (!found || c.merit > best) {
			bestOutsider[c.avoided] = c.merit
		}
	}
	bonus := p.weights[steady] * maxScore
	for _, c := range candidates {
		c.safe = c.selected && c.merit+bonus >= bestOutsider[c.avoided]
	}
	total := func(c *candidate) int64 {
		if c.selected {
			return c.merit + c.balance + bonus
		}
		return c.merit + c.balance
	}
	slices.SortFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(
			trueFirst(!a.avoided, !b.avoided),
			trueFirst(a.safe, b.safe),
			cmp.Compare(total(b), total(a)),
			trueFirst(a.selected, b.selected),
			byName(a, b),
		)
	})
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

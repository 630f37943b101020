package placement

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
)

// Plan is what brings a placement up to date, in the order of its fields.
type Plan struct {
	// Write holds the decisions to create or change. In this order, a cluster that moves is added before it is removed.
	Write []*clusterv1beta1.PlacementDecision
	// Delete names the decisions that are left over.
	Delete []string
	// Status describes the decisions once all that is done.
	Status clusterv1beta1.PlacementStatus
	// Recheck is when time alone may change the plan, or zero.
	Recheck time.Time
}

// Changes says whether the plan has anything to write for this placement.
func (p Plan) Changes(placement *clusterv1beta1.Placement) bool {
	return len(p.Write) > 0 || len(p.Delete) > 0 || !equality.Semantic.DeepEqual(p.Status, placement.Status)
}

// Decide plans a placement's decisions. It needs those that exist, and if OthersMatter those of all other placements too.
func (p *Policy) Decide(clusters []*clusterv1.ManagedCluster, decisions []*clusterv1beta1.PlacementDecision, now time.Time) Plan {
	own, others := p.partition(decisions)
	held := map[string]int64{}
	for _, decision := range own {
		for _, entry := range decision.Status.Decisions {
			held[entry.ClusterName] = entry.Score
		}
	}

	clock := &deadlines{now: now}
	candidates, offered, err := p.filter(clusters, held, clock)
	if err != nil {
		return Misconfigured(p.placement, err, now)
	}
	p.score(candidates, others, clock)
	chosen := p.choose(candidates)
	scores, scoredAt := p.recordedScores(chosen, held, clock)
	layout := p.layOut(chosen, scores, own)

	plan := Plan{Status: p.status(layout, offered, now), Recheck: clock.next}
	plan.Status.LastScoreUpdateTime = scoredAt
	plan.Write, plan.Delete = p.orderWrites(own, p.decisionsFor(layout, scores))
	return plan
}

func (p *Policy) partition(decisions []*clusterv1beta1.PlacementDecision) (own decisionsByName, others []*clusterv1beta1.PlacementDecision) {
	own = decisionsByName{}
	for _, decision := range decisions {
		if decision.Namespace == p.placement.Namespace && decision.Labels[clusterv1beta1.PlacementLabel] == p.placement.Name {
			own[decision.Name] = decision
		} else {
			others = append(others, decision)
		}
	}
	return own, others
}

// Foresee returns a copy of the placement and its decisions as Decide would leave them.
func (p *Policy) Foresee(clusters []*clusterv1.ManagedCluster, decisions []*clusterv1beta1.PlacementDecision, now time.Time) (*clusterv1beta1.Placement, []*clusterv1beta1.PlacementDecision) {
	plan := p.Decide(clusters, decisions, now)
	own, _ := p.partition(decisions)
	for _, decision := range plan.Write {
		own[decision.Name] = decision
	}
	for _, name := range plan.Delete {
		delete(own, name)
	}
	placement := p.placement.DeepCopy()
	placement.Status = plan.Status
	return placement, slices.Collect(maps.Values(own))
}

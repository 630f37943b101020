package placement

import (
	"errors"
	"fmt"
	"maps"
	"math"

	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
)

// A prioritizer scores a cluster from -maxScore to maxScore.
const maxScore = 100

// prioritizer is either built in, or a score that an addon publishes.
type prioritizer struct {
	builtIn string
	addOn   clusterv1beta1.AddOnScore
}

var (
	steady            = prioritizer{builtIn: "Steady"}
	balance           = prioritizer{builtIn: "Balance"}
	allocatableCPU    = prioritizer{builtIn: "ResourceAllocatableCPU"}
	allocatableMemory = prioritizer{builtIn: "ResourceAllocatableMemory"}
)

func (p *Policy) compileWeights() error {
	policy := p.placement.Spec.PrioritizerPolicy
	switch policy.Mode {
	case clusterv1beta1.PrioritizerPolicyModeAdditive, "":
		p.weights = map[prioritizer]int64{steady: 1, balance: 1}
	case clusterv1beta1.PrioritizerPolicyModeExact:
		p.weights = map[prioritizer]int64{}
	default:
		return fmt.Errorf("spec.prioritizerPolicy.mode must be Additive or Exact, not %q", policy.Mode)
	}
	for i, config := range policy.Configurations {
		by, err := prioritizerAt(config.ScoreCoordinate)
		if err != nil && config.Weight != 0 {
			return fmt.Errorf("spec.prioritizerPolicy.configurations[%d].scoreCoordinate: %w", i, err)
		}
		p.weights[by] = int64(config.Weight)
	}
	maps.DeleteFunc(p.weights, func(_ prioritizer, weight int64) bool { return weight == 0 })
	if p.weights[steady] < 0 && p.placement.Spec.NumberOfClusters != nil {
		return errors.New("spec.prioritizerPolicy: with a negative weight for Steady the selection would never settle")
	}
	return nil
}

func prioritizerAt(coordinate *clusterv1beta1.ScoreCoordinate) (prioritizer, error) {
	if coordinate == nil {
		return prioritizer{}, errors.New("it is required")
	}
	if coordinate.Type == clusterv1beta1.ScoreCoordinateTypeAddOn {
		if coordinate.AddOn == nil || coordinate.BuiltIn != "" {
			return prioritizer{}, errors.New("type AddOn takes addOn, and no builtIn")
		}
		return prioritizer{addOn: *coordinate.AddOn}, nil
	}
	if coordinate.AddOn != nil {
		return prioritizer{}, errors.New("addOn needs type AddOn")
	}
	switch by := (prioritizer{builtIn: coordinate.BuiltIn}); by {
	case steady, balance, allocatableCPU, allocatableMemory:
		return by, nil
	}
	return prioritizer{}, fmt.Errorf("builtIn must be Steady, Balance, ResourceAllocatableCPU or ResourceAllocatableMemory, not %q", coordinate.BuiltIn)
}

func (p *Policy) weighsResources() bool {
	return p.weights[allocatableCPU] != 0 || p.weights[allocatableMemory] != 0
}

// score gives each candidate its weighted scores, but for Steady's, which depends on the selection.
func (p *Policy) score(candidates []*candidate, others []*clusterv1beta1.PlacementDecision, clock *deadlines) {
	for by, weight := range p.weights {
		switch by {
		case steady:
		case balance:
			scoreBalance(candidates, weight, others)
		case allocatableCPU:
			scoreAllocatable(candidates, weight, clusterv1.ResourceCPU)
		case allocatableMemory:
			scoreAllocatable(candidates, weight, clusterv1.ResourceMemory)
		default:
			for _, c := range candidates {
				c.merit += weight * p.addOnScore(c.Name, by.addOn, clock)
			}
		}
	}
}

// scoreBalance gives most to a cluster that no other placement selects, and least to the one that most select.
func scoreBalance(candidates []*candidate, weight int64, others []*clusterv1beta1.PlacementDecision) {
	load, highest := map[string]int{}, 1
	for _, decision := range others {
		for _, entry := range decision.Status.Decisions {
			load[entry.ClusterName]++
			highest = max(highest, load[entry.ClusterName])
		}
	}
	for _, c := range candidates {
		c.balance = weight * spanScore(float64(highest-load[c.Name]), float64(highest))
	}
}

// scoreAllocatable gives most to the candidate that has most of a resource, and nothing to one that does not say.
func scoreAllocatable(candidates []*candidate, weight int64, resource clusterv1.ResourceName) {
	amounts := make(map[*candidate]float64, len(candidates))
	least, most := math.Inf(1), math.Inf(-1)
	for _, c := range candidates {
		if quantity, reported := c.Status.Allocatable[resource]; reported {
			// The bounds keep the arithmetic finite, whatever a cluster reports.
			amount := min(max(quantity.AsApproximateFloat64(), 0), math.MaxInt64)
			amounts[c], least, most = amount, min(least, amount), max(most, amount)
		}
	}
	for c, amount := range amounts {
		c.merit += weight * spanScore(amount-least, most-least)
	}
}

// spanScore maps a value between zero and span onto the range of scores.
func spanScore(value, span float64) int64 {
	if span == 0 {
		return maxScore
	}
	return int64(2*maxScore*value/span - maxScore)
}

// addOnScore is zero for a score that is missing or has expired.
func (p *Policy) addOnScore(cluster string, source clusterv1beta1.AddOnScore, clock *deadlines) int64 {
	published, err := p.scores.AddOnPlacementScores(cluster).Get(source.ResourceName)
	if err != nil || published.Status.ValidUntil != nil && clock.passed(published.Status.ValidUntil.Time) {
		return 0
	}
	for _, score := range published.Status.Scores {
		if score.Name == source.ScoreName {
			return int64(score.Value)
		}
	}
	return 0
}

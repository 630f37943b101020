package placement

import (
	"cmp"
	"fmt"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
)

func (p *Policy) compileScorePause() (err error) {
	if p.scorePause, err = time.ParseDuration(cmp.Or(p.placement.Spec.ScoreRateLimit, "1m")); err != nil {
		return fmt.Errorf("spec.scoreRateLimit: %w", err)
	}
	return nil
}

// recordsScores is false for a placement that says nothing of scores. Balance is on by default, so recording them
// would rewrite the decisions of every placement whenever one changes.
func (p *Policy) recordsScores() bool {
	spec := p.placement.Spec
	return spec.SortBy == clusterv1beta1.PlacementSortByScore || len(spec.PrioritizerPolicy.Configurations) > 0
}

// recordedScores returns the score that the decisions are to show for each chosen cluster, and when those last changed.
func (p *Policy) recordedScores(chosen []*candidate, held map[string]int64, clock *deadlines) (map[string]int64, *metav1.Time) {
	if !p.recordsScores() {
		return nil, nil
	}
	scores := make(map[string]int64, len(chosen))
	sameClusters := len(chosen) == len(held)
	for _, c := range chosen {
		// Steady is counted as it will be once this plan is written, so that writing it changes no score.
		scores[c.Name] = c.merit + c.balance + p.weights[steady]*maxScore
		_, wasHeld := held[c.Name]
		sameClusters = sameClusters && wasHeld
	}
	last := p.placement.Status.LastScoreUpdateTime
	if last != nil && sameClusters && (maps.Equal(scores, held) || !p.edited() && !clock.passed(last.Add(p.scorePause))) {
		return held, last
	}
	return scores, new(metav1.NewTime(clock.now).Rfc3339Copy())
}

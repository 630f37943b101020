package placement

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
)

// selector matches a cluster when all its parts do.
type selector struct {
	labels, claims labels.Selector
	expressions    []expression
}

func compileSelector(byLabel metav1.LabelSelector, byClaim clusterv1beta1.ClusterClaimSelector) (s selector, err error) {
	if s.labels, err = metav1.LabelSelectorAsSelector(&byLabel); err != nil {
		return s, fmt.Errorf("labelSelector: %w", err)
	}
	if s.claims, err = metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: byClaim.MatchExpressions}); err != nil {
		return s, fmt.Errorf("claimSelector: %w", err)
	}
	return s, nil
}

func (s selector) matchesLabelsAndClaims(cluster *clusterv1.ManagedCluster) bool {
	if !s.labels.Matches(labels.Set(cluster.Labels)) {
		return false
	}
	if s.claims.Empty() {
		return true
	}
	claims := make(labels.Set, len(cluster.Status.ClusterClaims))
	for _, claim := range cluster.Status.ClusterClaims {
		claims[claim.Name] = claim.Value
	}
	return s.claims.Matches(claims)
}

func (p *Policy) compilePredicates() error {
	compileCEL := newCELCompiler(p.scores)
	for i, predicate := range p.placement.Spec.Predicates {
		path := fmt.Sprintf("spec.predicates[%d].requiredClusterSelector", i)
		required := predicate.RequiredClusterSelector
		s, err := compileSelector(required.LabelSelector, required.ClaimSelector)
		if err != nil {
			return fmt.Errorf("%s.%w", path, err)
		}
		for j, source := range required.CelSelector.CelExpressions {
			e := expression{path: fmt.Sprintf("%s.celSelector.celExpressions[%d]", path, j)}
			if e.program, err = compileCEL(source); err != nil {
				return fmt.Errorf("%s: %w", e.path, err)
			}
			s.expressions = append(s.expressions, e)
		}
		p.predicates = append(p.predicates, s)
	}
	if len(p.predicates) == 0 {
		p.predicates = []selector{{labels: labels.Everything(), claims: labels.Everything()}}
	}
	return nil
}

func (p *Policy) usesCEL() bool {
	return slices.ContainsFunc(p.predicates, func(s selector) bool { return len(s.expressions) > 0 })
}

// mayMatch is matches without the cost of CEL, whose expressions it takes to be true.
func (p *Policy) mayMatch(cluster *clusterv1.ManagedCluster) bool {
	return p.offered(cluster) && slices.ContainsFunc(p.predicates, func(s selector) bool { return s.matchesLabelsAndClaims(cluster) })
}

// matches says whether any predicate matches the cluster.
func (p *Policy) matches(cluster *clusterv1.ManagedCluster, meter *celMeter) (bool, error) {
	for _, s := range p.predicates {
		if !s.matchesLabelsAndClaims(cluster) {
			continue
		}
		if matched, err := meter.allTrue(s.expressions, cluster); matched || err != nil {
			return matched, err
		}
	}
	return false, nil
}

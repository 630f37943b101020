package placement

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
)

// sequencer orders writes so that, wherever they stop, a cluster that stays selected is in some decision.
type sequencer struct {
	existing, wanted decisionsByName
	// destination names the wanted decision of each cluster that has not been written there yet.
	destination map[string]string
	begun       sets.Set[string]
	spareName   func() string

	writes []*clusterv1beta1.PlacementDecision
	spares []string
}

// orderWrites returns the decisions to write, in order, and the names of those to delete afterwards.
func (p *Policy) orderWrites(existing decisionsByName, wanted []*clusterv1beta1.PlacementDecision) ([]*clusterv1beta1.PlacementDecision, []string) {
	s := &sequencer{existing: existing, wanted: decisionsByName{}, destination: map[string]string{}, begun: sets.New[string]()}
	s.spareName = p.freeNames(func(name string) bool { return s.existing[name] != nil || s.wanted[name] != nil })
	for _, decision := range wanted {
		s.wanted[decision.Name] = decision
		arrived := sets.New(existing.clusters(decision.Name)...)
		for _, entry := range decision.Status.Decisions {
			if !arrived.Has(entry.ClusterName) {
				s.destination[entry.ClusterName] = decision.Name
			}
		}
	}
	for _, decision := range wanted {
		s.write(decision.Name)
	}

	deletes := s.spares
	for _, name := range slices.Sorted(maps.Keys(existing)) {
		if s.wanted[name] != nil {
			continue
		}
		surplus := existing[name]
		if len(surplus.Finalizers) > 0 && len(surplus.Status.Decisions) > 0 {
			// A finalizer keeps a deleted decision in sight, and it must not go on selecting clusters.
			s.writes = append(s.writes, holding(wanted[0], name, []clusterv1beta1.ClusterDecision{}))
		}
		if surplus.DeletionTimestamp == nil {
			deletes = append(deletes, name)
		}
	}
	return s.writes, deletes
}

// write writes a decision after those that its clusters move to. Where moves form a ring, a spare decision holds the
// clusters that have nowhere to be yet, since the others may be full.
func (s *sequencer) write(name string) {
	if s.begun.Has(name) {
		return
	}
	s.begun.Insert(name)
	wanted := s.wanted[name]
	if existing := s.existing[name]; existing != nil {
		if _, differs := WithMetadata(existing, wanted); !differs && slices.Equal(existing.Status.Decisions, wanted.Status.Decisions) {
			return
		}
		var stranded []clusterv1beta1.ClusterDecision
		for _, entry := range existing.Status.Decisions {
			if next, moves := s.destination[entry.ClusterName]; moves {
				s.write(next)
			}
			if _, waits := s.destination[entry.ClusterName]; waits {
				stranded = append(stranded, entry)
			}
		}
		for _, entries := range s.byDestination(stranded) {
			spare := holding(s.wanted[s.destination[entries[0].ClusterName]], s.spareName(), entries)
			s.writes, s.spares = append(s.writes, spare), append(s.spares, spare.Name)
		}
	}
	s.writes = append(s.writes, wanted)
	for _, entry := range wanted.Status.Decisions {
		delete(s.destination, entry.ClusterName)
	}
}

// byDestination splits clusters by the decision that they move to, so that a spare can carry their group's labels.
func (s *sequencer) byDestination(entries []clusterv1beta1.ClusterDecision) [][]clusterv1beta1.ClusterDecision {
	bound := map[string][]clusterv1beta1.ClusterDecision{}
	for _, entry := range entries {
		next := s.destination[entry.ClusterName]
		bound[next] = append(bound[next], entry)
	}
	var split [][]clusterv1beta1.ClusterDecision
	for _, next := range slices.Sorted(maps.Keys(bound)) {
		split = append(split, bound[next])
	}
	return split
}

// holding returns a decision that is labelled and owned like the model.
func holding(model *clusterv1beta1.PlacementDecision, name string, entries []clusterv1beta1.ClusterDecision) *clusterv1beta1.PlacementDecision {
	decision := model.DeepCopy()
	decision.Name, decision.Status.Decisions = name, entries
	return decision
}

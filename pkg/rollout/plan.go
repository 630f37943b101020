package rollout

import (
	"fmt"
	"math"
	"slices"

	clusterv1alpha1 "open-cluster-management.io/api/cluster/v1alpha1"
)

// State is where one cluster stands in a rollout.
type State string

// The states. Waiting and Offline clusters do not have the release; the others were admitted to it.
const (
	Waiting   State = "Waiting"
	Offline   State = "Offline"
	InFlight  State = "InFlight"
	Soaking   State = "Soaking"
	Succeeded State = "Succeeded"
	Failed    State = "Failed"
	TimedOut  State = "TimedOut"
)

func (s State) holdsSlot() bool { return s == InFlight || s == Soaking }
func (s State) failure() bool   { return s == Failed || s == TimedOut }

// GroupID is a decision group. A named group that is too large is split into several of one name.
type GroupID struct {
	Index int32
	Name  string
}

func (g GroupID) String() string {
	if g.Name != "" {
		return fmt.Sprintf("group %q", g.Name)
	}
	return fmt.Sprintf("group %d", g.Index)
}

// Candidate is one cluster as the planner sees it.
type Candidate struct {
	Name  string
	Group GroupID
	State State
	// Before is how a waiting cluster fared with the release that it has now. One that failed goes first, and then one
	// that was in flight, so that a series of bad releases keeps to the same clusters.
	Before State
	// Held keeps a waiting cluster out for a reason of its own. It holds no slot, but its group is not done without it.
	Held bool
	// Late marks a cluster that came after the release began and has a good release to go to instead.
	Late bool
	// Excused marks a failure that is not this release's doing, and so spends no budget.
	Excused bool
	// Admit is the planner's answer.
	Admit bool
}

// Verdict says why a plan admits no more than it does.
type Verdict struct {
	// Breach is the failure that spent the budget, and Budget says which budget that was.
	Breach *Candidate
	Budget string
	// Unproven is a mandatory group in which no cluster has succeeded and none can at present.
	Unproven *clusterv1alpha1.MandatoryDecisionGroup
}

type group struct {
	id      GroupID
	members []*Candidate
}

// Plan sets Admit on the clusters that may take the release now, preferring those that come first in the list. It counts
// all that is in flight or has failed before it admits any, so its limits hold in any order, and it is linear in the
// clusters. A proven release has completed before, and needs no canary to be reachable.
func Plan(s Strategy, candidates []*Candidate, proven bool) Verdict {
	groups := groupsInOrder(s, candidates)
	verdict := findBreach(s, groups, len(candidates))
	if verdict.Breach != nil && s.Type != clusterv1alpha1.All {
		return verdict
	}

	free := math.MaxInt
	if s.Type == clusterv1alpha1.Progressive {
		free = scale(s.Concurrency, len(candidates)) - count(candidates, func(c *Candidate) bool { return c.State.holdsSlot() })
	}
	admit := func(stage []*Candidate, eligible func(*Candidate) bool) {
		for _, c := range stage {
			if free > 0 && c.State == Waiting && !c.Admit && !c.Held && (verdict.Breach == nil || !c.Late) && eligible(c) {
				c.Admit = true
				free--
			}
		}
	}
	// run reports whether the stage is over.
	run := func(stage []*Candidate) bool {
		admit(stage, func(c *Candidate) bool { return c.Before.holdsSlot() })
		admit(stage, func(*Candidate) bool { return true })
		return count(stage, func(c *Candidate) bool { return c.State == Waiting || c.State.holdsSlot() }) == 0
	}

	for _, g := range groups {
		admit(g.members, func(c *Candidate) bool { return c.Before.failure() })
	}
	for len(groups) > 0 && s.Mandates(groups[0].id) {
		if !run(groups[0].members) {
			return verdict
		}
		groups = groups[1:]
	}
	if !proven {
		if verdict.Unproven = findUnproven(s, candidates); verdict.Unproven != nil {
			return verdict
		}
	}
	var rest []*Candidate
	for _, g := range groups {
		if s.Type != clusterv1alpha1.ProgressivePerGroup {
			rest = append(rest, g.members...)
		} else if !run(g.members) {
			return verdict
		}
	}
	run(rest)
	return verdict
}

func groupsInOrder(s Strategy, candidates []*Candidate) []*group {
	byID := map[GroupID]*group{}
	var groups []*group
	for _, c := range candidates {
		g := byID[c.Group]
		if g == nil {
			g = &group{id: c.Group}
			byID[c.Group], groups = g, append(groups, g)
		}
		g.members = append(g.members, c)
	}
	slices.SortFunc(groups, func(a, b *group) int { return s.compareGroups(a.id, b.id) })
	return groups
}

func findBreach(s Strategy, groups []*group, total int) Verdict {
	var first *Candidate
	failures := 0
	for _, g := range groups {
		if s.Type == clusterv1alpha1.ProgressivePerGroup {
			first, failures, total = nil, 0, len(g.members)
		}
		for _, c := range g.members {
			if !c.State.failure() || c.Excused {
				continue
			}
			if s.Mandates(g.id) {
				return Verdict{Breach: c, Budget: fmt.Sprintf("mandatory %s tolerates no failure", g.id)}
			}
			if failures++; first == nil {
				first = c
			}
		}
		if budget := scale(s.MaxFailures, total); failures > budget {
			return Verdict{Breach: first, Budget: fmt.Sprintf("maxFailures allows %d", budget)}
		}
	}
	return Verdict{}
}

func findUnproven(s Strategy, candidates []*Candidate) *clusterv1alpha1.MandatoryDecisionGroup {
	for i, m := range s.Mandatory {
		if !slices.ContainsFunc(candidates, func(c *Candidate) bool { return c.State == Succeeded && mandates(m, c.Group) }) {
			return &s.Mandatory[i]
		}
	}
	return nil
}

func count[T any](items []T, matches func(T) bool) int {
	n := 0
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}

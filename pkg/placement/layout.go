package placement

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
)

// MaxClustersPerDecision is the API's limit.
const MaxClustersPerDecision = 100

// group is a decision group. Its index is its place in a layout.
type group struct {
	name  string
	pages []page
}

// page is the content of one PlacementDecision. A new one has no name yet.
type page struct {
	name     string
	clusters []string
}

func (g group) clusters() []string {
	var all []string
	for _, pg := range g.pages {
		all = append(all, pg.clusters...)
	}
	return all
}

// currentLayout takes the groups from the status, which changes at one stroke. The decisions' labels may be half rewritten.
func currentLayout(status []clusterv1beta1.DecisionGroupStatus, existing decisionsByName) []group {
	layout := make([]group, len(status))
	for i, listed := range status {
		layout[i].name = listed.DecisionGroupName
		for _, name := range listed.Decisions {
			layout[i].pages = append(layout[i].pages, page{name: name, clusters: existing.clusters(name)})
		}
	}
	return layout
}

// layOut puts the chosen clusters into groups and decisions, and moves none that can stay where it is.
func (p *Policy) layOut(chosen []*candidate, scores map[string]int64, existing decisionsByName) []group {
	if len(chosen) == 0 {
		// One empty decision tells consumers that the placement was scheduled and selects nothing.
		return []group{{pages: []page{{name: p.decisionName(1)}}}}
	}
	sections, limit := p.sections(chosen), p.groupSize.of(len(chosen))
	current := currentLayout(p.placement.Status.DecisionGroups, existing)
	if p.edited() && !suits(current, sections, limit) {
		current = nil
	}

	var layout []group
	for i, previous := range assignGroups(current, sections) {
		layout = append(layout, p.layOutSection(sections[i], previous, limit, scores)...)
	}
	p.nameNewPages(layout, current)
	return layout
}

// suits says whether a layout has the groups that a fresh one would have, in the same order and none too large.
func suits(layout []group, sections []section, limit int) bool {
	var names []string
	for _, s := range sections {
		names = append(names, slices.Repeat([]string{s.name}, divideUp(len(s.clusters), limit))...)
	}
	return slices.EqualFunc(layout, names, func(g group, name string) bool { return g.name == name && len(g.clusters()) <= limit })
}

// assignGroups returns the current groups of each section. Sections can share a name, so a group goes with most of its clusters.
func assignGroups(current []group, sections []section) [][]group {
	sectionOf := map[string]int{}
	for i, s := range sections {
		for _, cluster := range s.clusters {
			sectionOf[cluster] = i
		}
	}
	assigned := make([][]group, len(sections))
	for _, g := range current {
		owner := slices.IndexFunc(sections, func(s section) bool { return s.name == g.name })
		votes := map[int]int{}
		for _, cluster := range g.clusters() {
			if i, selected := sectionOf[cluster]; selected && sections[i].name == g.name {
				if votes[i]++; votes[i] > votes[owner] {
					owner = i
				}
			}
		}
		if owner >= 0 {
			assigned[owner] = append(assigned[owner], g)
		}
	}
	return assigned
}

func (p *Policy) layOutSection(s section, previous []group, limit int, scores map[string]int64) []group {
	bins := make([][]string, len(previous))
	for i, g := range previous {
		bins[i] = g.clusters()
	}
	var groups []group
	for i, members := range refill(bins, s.clusters, limit) {
		var pages []page
		if i < len(previous) {
			pages = previous[i].pages
		}
		if len(members) > 0 {
			groups = append(groups, group{name: s.name, pages: p.paginate(members, pages, scores)})
		}
	}
	return groups
}

// paginate splits a group's members, which are in name order, into decisions.
func (p *Policy) paginate(members []string, previous []page, scores map[string]int64) []page {
	var bins [][]string
	if p.placement.Spec.SortBy == clusterv1beta1.PlacementSortByScore {
		slices.SortStableFunc(members, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
	} else {
		for _, pg := range previous {
			bins = append(bins, pg.clusters)
		}
	}
	var pages []page
	for i, clusters := range refill(bins, members, MaxClustersPerDecision) {
		pg := page{clusters: clusters}
		if i < len(previous) {
			pg.name = previous[i].name
		}
		if len(clusters) > 0 {
			pages = append(pages, pg)
		}
	}
	return pages
}

// refill puts each member back in the first of its bins that has room, and the others in the first bins that have, adding
// bins as needed. Bins keep their places, even when empty, and list their members in the order given.
func refill(bins [][]string, members []string, capacity int) [][]string {
	const homeless = -1
	home := make(map[string]int, len(members))
	for _, member := range members {
		home[member] = homeless
	}
	sizes := map[int]int{}
	for i, bin := range bins {
		for _, member := range bin {
			if home[member] == homeless && sizes[i] < capacity {
				home[member] = i
				sizes[i]++
			}
		}
	}

	filled := make([][]string, max(len(bins), divideUp(len(members), capacity)))
	open := 0
	for _, member := range members {
		i := home[member]
		if i == homeless {
			for sizes[open] == capacity {
				open++
			}
			i = open
			sizes[i]++
		}
		filled[i] = append(filled[i], member)
	}
	return filled
}

// nameNewPages gives out the lowest free numbers. A decision that still holds clusters is not free for another group,
// whose labels would be on them for a moment.
func (p *Policy) nameNewPages(layout, current []group) {
	taken := sets.New[string]()
	for _, g := range slices.Concat(layout, current) {
		for _, pg := range g.pages {
			if len(pg.clusters) > 0 {
				taken.Insert(pg.name)
			}
		}
	}
	nextName := p.freeNames(taken.Has)
	for _, g := range layout {
		for i := range g.pages {
			if g.pages[i].name == "" {
				g.pages[i].name = nextName()
			}
		}
	}
}

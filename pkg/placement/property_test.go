package placement

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"pgregory.net/rapid"
)

func drawGroups(t *rapid.T, choices []string, sizes ...string) string {
	rings := rapid.SliceOfN(rapid.SampledFrom(choices), 0, 2).Draw(t, "rings")
	return prodOnly + "\n" + grouped(rapid.SampledFrom(sizes).Draw(t, "size"), rings...)
}

func drawSpec(t *rapid.T) string {
	return drawGroups(t, []string{"one", "two", "one=two"}, "1", "3", "120", "30%", "100%") + "\n" + rapid.SampledFrom([]string{
		"", "", "sortBy: Score\n" + prioritizing("Exact", byCPU, 1), "numberOfClusters: 4", "numberOfClusters: 150",
	}).Draw(t, "choice")
}

func drawFleet(t *rapid.T, spec string) (*hub, []string) {
	names := numbered(rapid.SampledFrom([]int{1, 6, 20, 200, 330}).Draw(t, "clusters"))
	h := newHub(t, spec)
	for i, name := range names {
		h.put(name + " env=prod ring=" + []string{"one", "two", "none"}[i%3])
	}
	return h, names
}

func (h *hub) changeCluster(t *rapid.T, name string) {
	h.put(name + rapid.SampledFrom([]string{"", " env=prod", " env=prod ring=one", " env=prod ring=two"}).Draw(t, "labels"))
	h.allocate(name, strconv.Itoa(rapid.IntRange(1, 9).Draw(t, "cpu")), "1Gi")
}

func TestAnyHistoryEndsValidAndNoClusterEverDropsOutOnTheWay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h, names := drawFleet(t, drawSpec(t))
		for range rapid.IntRange(1, 8).Draw(t, "rounds") {
			for _, name := range rapid.SliceOfN(rapid.SampledFrom(names), 0, 8).Draw(t, "changed") {
				h.changeCluster(t, name)
			}
			if rapid.Bool().Draw(t, "edit") {
				h.edit(drawSpec(t))
			}
			plan := h.plan()
			steps := h.steps(plan)
			if rapid.Bool().Draw(t, "killed") {
				steps = steps[:rapid.IntRange(0, len(steps)-1).Draw(t, "writes")]
			}
			h.takeSafely(plan, steps)
		}
		h.settle()
		h.expectValid()
	})
}

// takeSafely requires after each step that every cluster that was selected, and will be, is in some decision.
func (h *hub) takeSafely(plan Plan, steps []func()) {
	final := maps.Clone(h.decisions)
	for _, decision := range plan.Write {
		final[decision.Name] = decision
		if len(decision.Status.Decisions) > MaxClustersPerDecision {
			h.t.Fatalf("%s would hold %d clusters", decision.Name, len(decision.Status.Decisions))
		}
	}
	for _, name := range plan.Delete {
		delete(final, name)
	}
	staying := heldBy(h.decisions).Intersection(heldBy(final))
	for i, step := range steps {
		step()
		if held := heldBy(h.decisions); !held.IsSuperset(staying) {
			h.t.Fatalf("after write %d no decision holds %v", i, sets.List(staying.Difference(held)))
		}
	}
}

func heldBy(decisions decisionsByName) sets.Set[string] {
	held := sets.New[string]()
	for name := range decisions {
		held.Insert(decisions.clusters(name)...)
	}
	return held
}

func (h *hub) expectValid() {
	spec, status := h.placement.Spec, h.placement.Status
	matching := 0
	for _, cluster := range h.clusters {
		if cluster.Labels["env"] == "prod" {
			matching++
		}
	}
	if spec.NumberOfClusters != nil {
		matching = min(matching, int(*spec.NumberOfClusters))
	}
	expect(h.t, "entries, clusters and the count in the status",
		[]int{len(h.selected()), heldBy(h.decisions).Len(), int(status.NumberOfSelectedClusters)}, []int{matching, matching, matching})

	listed, limit := 0, h.policy().groupSize.of(matching)
	for index, g := range status.DecisionGroups {
		count := 0
		for _, name := range g.Decisions {
			labels := h.decisions[name].Labels
			if labels[clusterv1beta1.DecisionGroupIndexLabel] != strconv.Itoa(index) || labels[clusterv1beta1.DecisionGroupNameLabel] != g.DecisionGroupName {
				h.t.Fatalf("%s is listed in %+v but labelled %v", name, g, labels)
			}
			for _, cluster := range h.decisions.clusters(name) {
				if c := h.clusters[cluster]; c.Labels["env"] != "prod" || ringName(spec, c) != g.DecisionGroupName {
					h.t.Fatalf("%s, labelled %v, is in %+v", cluster, c.Labels, g)
				}
				count++
			}
			listed++
		}
		if count != int(g.ClustersCount) || count > limit || count == 0 && matching > 0 {
			h.t.Fatalf("%+v holds %d clusters, and the limit is %d", g, count, limit)
		}
	}
	expect(h.t, "decisions listed", listed, len(h.decisions))
}

func ringName(spec clusterv1beta1.PlacementSpec, cluster *clusterv1.ManagedCluster) string {
	for _, g := range spec.DecisionStrategy.GroupStrategy.DecisionGroups {
		if g.ClusterSelector.LabelSelector.MatchLabels["ring"] == cluster.Labels["ring"] {
			return g.GroupName
		}
	}
	return ""
}

func TestAChangeToOneClusterMovesNoOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h, names := drawFleet(t, drawGroups(t, []string{"one", "two"}, "1", "3", "120", "100%"))
		h.settle()
		for _, name := range rapid.SliceOfN(rapid.SampledFrom(names), 1, 8).Draw(t, "changed") {
			homesOfOthers := func() map[string]string {
				homes := map[string]string{}
				for decision := range h.decisions {
					for _, cluster := range h.decisions.clusters(decision) {
						homes[cluster] = decision
					}
				}
				delete(homes, name)
				return homes
			}
			homes, before := homesOfOthers(), h.clusters[name]
			h.changeCluster(t, name)
			if !h.policy().ClusterMatters(before, h.clusters[name]) && h.plan().Changes(h.placement) {
				t.Fatalf("the change to %s changes the plan, but would not be looked at", name)
			}
			h.settle()
			if after := homesOfOthers(); !maps.Equal(homes, after) {
				expect(t, "decisions of the other clusters", after, homes)
			}
		}
	})
}

func TestAnyChoiceSettlesInOnePass(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := numbered(7)
		h := newHub(t, "{}", names...)
		weight := func(least int) int { return rapid.IntRange(least, 3).Draw(t, "weight") }
		for range 5 {
			wanted := rapid.IntRange(0, 8).Draw(t, "numberOfClusters")
			h.edit(fmt.Sprintf("numberOfClusters: %d\nprioritizerPolicy: {configurations: [{scoreCoordinate: {builtIn: Steady}, weight: %d}, "+
				"{scoreCoordinate: {builtIn: Balance}, weight: %d}, {scoreCoordinate: {%s}, weight: %d}]}", wanted, weight(0), weight(-3), byAddOn, weight(-3)))
			h.others = nil
			h.othersSelect(rapid.SliceOf(rapid.SampledFrom(names)).Draw(t, "others")...)
			avoided := rapid.SliceOfN(rapid.SampledFrom(names), 0, 3).Draw(t, "avoided")
			for _, name := range names {
				h.put(name)
				h.publish(name, rapid.Int32Range(-100, 100).Draw(t, "score"), nil)
				if slices.Contains(avoided, name) {
					h.clusters[name].Spec.Taints = []clusterv1.Taint{{Key: "k", Effect: clusterv1.TaintEffectPreferNoSelect}}
				}
			}
			h.settle()
			expect(t, "selected", len(h.selected()), min(wanted, len(names)))
		}
	})
}

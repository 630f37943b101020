package simulation

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1alpha1 "open-cluster-management.io/api/cluster/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/rollout"
)

// check holds a write that is about to succeed to the guarantees. None of this uses the decision's own reckoning.
func (w *world) check(in rollout.Input, step rollout.Step, c *cluster) {
	switch {
	case step.Op == rollout.Delete && (c.selected || w.certainty != rollout.Known || !c.online):
		w.t.Fatalf("%s is uninstalled: selected %t, online %t, decisions %v", c.name, c.selected, c.online, w.certainty)
	case (step.Op == rollout.Delete || step.Admits) && w.policy.Paused:
		w.t.Fatalf("%s is changed during a pause", c.name)
	case step.Admits:
		w.checkAdmission(in, step.Admission.Snapshots[0], c)
	case step.Admission != nil && step.Admission.Soaked && !w.hub.opened[step.Current].Admission.Soaked && !c.passed:
		w.t.Fatalf("the soak of %s is cut short: healthy since %s, now %s", c.name, c.healthySince, w.now)
	}
}

func (w *world) checkAdmission(in rollout.Input, release string, c *cluster) {
	memory := w.memory.Placements[0]
	if known := memory.LastKnownGood.Snapshots(); slices.Contains(known, release) {
		if !strings.HasPrefix(release, good) && !strings.HasPrefix(release, cutsOff) {
			w.t.Fatalf("%q is taken for a good release", release)
		}
		// A rollback, and an install while the new release is held up, are not paced with the rollout.
		if release != w.release {
			return
		}
	} else if memory.Rejected != nil || release != w.release {
		w.t.Fatalf("%s is given %q, which is neither wanted nor known to be good", c.name, release)
	}

	// A cluster that failed before may go out of turn.
	outOfTurn := c.admitted != "" && c.everFailed
	inFlight := 1
	for _, other := range w.clusters {
		if other == c || !other.selected || other.install != nil && other.install.DeletionTimestamp != nil {
			continue
		}
		onTrial := other.admitted == release && !other.passed && !other.everFailed
		if onTrial {
			inFlight++
		}
		first := other.group < c.group && (w.strategy == clusterv1alpha1.ProgressivePerGroup || w.canaryFirst && other.group == 0)
		if first && !outOfTurn && (onTrial || other.admitted != release && other.online && other.inDecisions) {
			w.t.Fatalf("%s of group %d is admitted before %s of group %d is done", c.name, c.group, other.name, other.group)
		}
	}
	if w.strategy == clusterv1alpha1.Progressive && inFlight > w.concurrency {
		w.t.Fatalf("with %s, %d clusters are in flight", c.name, inFlight)
	}
	if w.breached(in, release, memory) {
		w.t.Fatalf("%s is admitted after a breach", c.name)
	}
}

// breached goes by what the hub could see: a report that is still on its way cannot stop anything.
func (w *world) breached(in rollout.Input, release string, memory v1alpha1.PlacementRollout) bool {
	failures := map[int]int{}
	for _, seen := range in.Installs {
		a, c := seen.Admission, w.named(seen.Namespace)
		if a == nil || !slices.Contains(a.Snapshots, release) || !c.selected || seen.DeletionTimestamp != nil ||
			w.memory.Retry != nil && a.At.Before(w.memory.Retry.At.Time) {
			continue
		}
		reason := meta.FindStatusCondition(seen.Status.Conditions, "Progressing").Reason
		if reason == "Completed" && memory.SettledAt != nil && !a.At.After(memory.SettledAt.Time) {
			continue
		}
		onTrial := reason != "Completed" || w.soak > 0 && !a.Soaked
		broken := reason == "Failed" || reason == "Completed" && meta.IsStatusConditionTrue(seen.Status.Conditions, "Degraded")
		late := reason == "Progressing" && w.now.Sub(a.At) >= w.deadline
		if c.online && !broken && !late || !c.online && !onTrial {
			continue
		}
		budget := 0
		if w.strategy == clusterv1alpha1.ProgressivePerGroup {
			budget = c.group
		}
		if failures[budget]++; failures[budget] > w.failures || w.canaryFirst && c.group == 0 {
			return true
		}
	}
	return false
}

package simulation

import (
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/rollout"
)

// TestMain fixes the histories, so that a run can be repeated. -rapid.seed and -rapid.checks give others.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000", "rapid.steps": "80", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func always(int) bool { return true }

func TestEveryHistoryKeepsTheGuaranteesAndConverges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		if rapid.Bool().Draw(t, "installed") {
			w.converge()
		}
		some := func(t *rapid.T) *cluster { return w.clusters[rapid.IntRange(0, len(w.clusters)-1).Draw(t, "cluster")] }
		syncInPart := func(t *rapid.T) {
			writes := rapid.Uint16().Draw(t, "writes")
			w.sync(func(n int) bool { return writes>>n&1 == 1 })
		}
		actions := map[string]func(*rapid.T){
			"publish": func(t *rapid.T) {
				w.publish(rapid.SampledFrom([]string{good, good, crashes, hangs, cutsOff}).Draw(t, "release"))
			},
			"join": func(t *rapid.T) {
				if len(w.clusters) < 10 {
					w.join(rapid.IntRange(0, 2).Draw(t, "group"))
				}
			},
			"relabel": func(t *rapid.T) {
				c := some(t)
				c.selected = !c.selected
				c.inDecisions = c.selected && c.online
			},
			"network":          func(t *rapid.T) { c := some(t); c.reachable = !c.reachable },
			"notice an outage": func(t *rapid.T) { c := some(t); c.online = c.online && c.reachable; w.judge(c) },
			"health": func(t *rapid.T) {
				c := some(t)
				c.sick = !c.sick
				w.wait(time.Second)
				w.runAgent(c)
			},
			"decisions": func(t *rapid.T) {
				w.certainty = rapid.SampledFrom([]rollout.Certainty{rollout.Known, rollout.Known, rollout.Known, rollout.Settling, rollout.Missing}).Draw(t, "certainty")
			},
			"pause": func(t *rapid.T) { w.policy.Paused = rapid.IntRange(0, 3).Draw(t, "paused") == 3 },
			"retry": func(*rapid.T) { w.retry() },
			"wait": func(t *rapid.T) {
				w.wait(rapid.SampledFrom([]time.Duration{time.Second, 8 * time.Second, 25 * time.Second, 70 * time.Second}).Draw(t, "for"))
			},
			"agent":         func(t *rapid.T) { w.runAgent(some(t)) },
			"watch":         func(t *rapid.T) { w.hub.catchUp(w, rapid.IntRange(0, len(w.hub.backlog)).Draw(t, "events")) },
			"sync":          func(*rapid.T) { w.sync(always) },
			"sync again":    func(*rapid.T) { w.sync(always); w.sync(always) },
			"sync in part":  syncInPart,
			"die in a sync": func(t *rapid.T) { syncInPart(t); w.hub = newHub(w) },
		}
		// Without these, few histories would get far into a rollout.
		for _, name := range []string{"all goes on", "all goes on and on", "all still goes on"} {
			actions[name] = func(*rapid.T) { w.round() }
		}
		t.Repeat(actions)
		w.converge()
	})
}

func (w *world) retry() {
	w.addon.Annotations[v1alpha1.RetryAnnotation] = w.next()
}

func (w *world) round() {
	w.sync(always)
	for _, c := range w.clusters {
		w.runAgent(c)
	}
	w.hub.catchUp(w, len(w.hub.backlog))
	w.sync(always)
	w.wait(11 * time.Second)
}

// converge ends the faults, does only what status asks a person to do, and expects a fleet that is right and silent.
func (w *world) converge() {
	w.certainty, w.policy.Paused, w.clusters[0].selected = rollout.Known, false, true
	if !strings.HasPrefix(w.release, good) {
		w.publish(good)
	}
	for range 120 {
		for _, c := range w.clusters {
			c.reachable, c.sick = true, false
			c.inDecisions = c.selected && c.online
		}
		w.round()
		if w.memory.Placements[0].Rejected != nil {
			w.retry()
		}
		if removal := w.memory.Removal; removal != nil {
			w.addon.Annotations[v1alpha1.ApprovedAnnotation] = removal.ID
		}
		if w.converged() {
			// Status may be a round behind the last removal.
			w.round()
			w.hub = newHub(w)
			w.wait(time.Hour)
			if _, decision := w.decide(); len(decision.Steps) > 0 || !equal(*decision.Rollout, w.memory) || !equal(decision.Status, w.addon.Status) {
				w.t.Fatalf("a restarted hub writes to a settled fleet: %+v", decision)
			}
			return
		}
	}
	w.t.Fatalf("the fleet does not converge on %q: %+v", w.release, w.memory)
}

func (w *world) converged() bool {
	for _, c := range w.clusters {
		if c.selected && c.runs != w.release || !c.selected && (c.runs != "" || c.install != nil) || !c.online || c.inDecisions != c.selected {
			return false
		}
	}
	progress := w.memory.Placements[0].Progress
	return w.memory.Phase == v1alpha1.PhaseCompleted && progress.Succeeded == progress.Clusters && len(progress.Attention) == 0
}

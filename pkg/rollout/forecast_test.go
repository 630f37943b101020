package rollout

import (
	"maps"
	"slices"
	"testing"

	"github.com/wheelwright-ocm/wheelwright/pkg/admission"
	"github.com/wheelwright-ocm/wheelwright/pkg/health"
)

func TestTheForecastWavesAreThoseThatHappen(t *testing.T) {
	const canary = "mandatoryDecisionGroups: [{groupName: canary}]"
	for _, text := range []string{
		"{}", oneByOne,
		"{type: Progressive, progressive: {maxConcurrency: 30%, " + canary + "}}",
		"{type: ProgressivePerGroup, progressivePerGroup: {" + canary + "}}",
	} {
		f := newFleet(t, 9, text)
		for i := range f.in.Selections[0].Clusters {
			f.in.Selections[0].Clusters[i].Group = []GroupID{{0, ""}, {1, "canary"}, {2, ""}}[i%3]
		}
		var foreseen, happened [][]string
		for _, wave := range Foresee(f.in).Waves {
			foreseen = append(foreseen, slices.Sorted(slices.Values(wave.Clusters)))
		}
		for f.settle() > 0 {
			wave := slices.DeleteFunc(slices.Sorted(maps.Keys(f.installs)), func(cluster string) bool {
				_, err := key.Open(f.installs[cluster])
				return err != nil || admission.ReadOutcome(&f.installs[cluster].Status).Completed
			})
			for _, cluster := range wave {
				admission.Report{Health: health.Verdict{State: health.Ready}}.Write(&f.installs[cluster].Status, f.in.Now)
			}
			happened = append(happened, wave)
		}
		f.equal(9, len(slices.Concat(happened...)))
		f.equal(happened, foreseen)
	}
}

func TestAForecastTellsEachClustersPart(t *testing.T) {
	f := newFleet(t, 4, "{}")
	all := f.in.Selections[0].Clusters
	f.in.Selections[0].Clusters = all[:3]
	f.report(health.Ready, "c0", "c1", "c2")
	f.in.Selections[0].Clusters, f.version = all[1:], "v2"
	f.clusters["c2"].Status.Conditions = nil

	forecast, effects := Foresee(f.in), map[string]Effect{}
	for _, o := range forecast.Clusters {
		effects[o.Cluster] = o.Effect
	}
	f.equal(map[string]Effect{"c0": Removed, "c1": Changed, "c2": Changed, "c3": Installed}, effects)
	f.equal([]Wave{{Placement: "fleet/p0", Clusters: []string{"c1", "c3"}, Whole: true}}, forecast.Waves)
}

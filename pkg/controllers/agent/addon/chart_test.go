package addon

import (
	"testing"

	"github.com/wheelwright-ocm/wheelwright/pkg/helm"
)

func TestTheLastReleaseDecidesWhichHooksTheNextRuns(t *testing.T) {
	run := func(revision int, operation helm.Operation, phase Phase) ChartRun {
		return ChartRun{Name: "web", Namespace: "ns", Revision: revision, Operation: operation, Phase: phase}
	}
	after := func(last ChartRun, good bool) Record {
		return Record{Current: Release{ID: "current", Good: good, Chart: last}, Previous: Release{ID: "previous"}}
	}
	for name, test := range map[string]struct {
		last  Record
		id    string
		moved bool
		want  ChartRun
	}{
		"the first":                        {Record{}, "new", false, run(1, helm.Install, phasePre)},
		"after an installation":            {after(run(1, helm.Install, phaseDone), true), "new", false, run(2, helm.Upgrade, phasePre)},
		"after one whose hook failed":      {after(run(1, helm.Install, phaseObjects), false), "new", false, run(1, helm.Install, phasePre)},
		"a retry":                          {after(run(2, helm.Upgrade, phaseObjects), false), "current", false, run(2, helm.Upgrade, phaseObjects)},
		"back from a failure":              {after(run(2, helm.Upgrade, phasePre), false), "previous", false, run(3, helm.Rollback, phasePre)},
		"back from a release that worked":  {after(run(2, helm.Upgrade, phaseDone), true), "previous", false, run(3, helm.Upgrade, phasePre)},
		"under another name":               {after(ChartRun{Name: "old", Namespace: "ns", Revision: 4}, true), "new", false, run(1, helm.Install, phasePre)},
		"handed over by works that ran it": {Record{}, "new", true, run(1, "", phasePre)},
	} {
		if got := nextRun(test.last, test.id, "web", "ns", test.moved); got != test.want {
			t.Errorf("%s: want %+v, got %+v", name, test.want, got)
		}
	}
}

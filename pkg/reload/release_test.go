package reload_test

import (
	"fmt"
	"testing"

	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/reload"
	"github.com/wheelwright-ocm/wheelwright/pkg/render"
)

// rendered has a Deployment, and then a Secret with these fields unless they are empty.
func rendered(t *testing.T, annotations, secret string) *render.Result {
	result := &render.Result{DefaultNamespace: "ns"}
	result.Objects = append(result.Objects, object(t, deployment(annotations, "", usesBoth)))
	if secret != "" {
		result.Objects = append(result.Objects, object(t, fmt.Sprintf(`{apiVersion: v1, kind: Secret, %s}`, secret)))
	}
	return result
}

const secretA, secretB = `metadata: {name: used}, stringData: {k: a}`, `metadata: {name: used}, stringData: {k: b}`

func TestAStampChangesWithTheSourcesAndWithNothingElse(t *testing.T) {
	key, stamp := reload.Key("key"), ""
	var memory reload.Memory
	for _, step := range []struct {
		name, annotations, secret string
		restarts                  bool
	}{
		{"the first release", "", secretA, false},
		{"a label, and another spelling", "", `metadata: {name: used, labels: {a: b}}, data: {k: YQ==}`, false},
		{"a change", "", secretB, true},
		{"the same again", "", secretB, false},
		{"a rollback", "", secretA, true},
		{"opting out", `RELOADER/auto: "false"`, secretB, false},
		{"opting in", "", secretB, false},
		{"the source leaves", "", "", true},
		{"it comes back", "", secretB, true},
	} {
		result := rendered(t, step.annotations, step.secret)
		release := reload.ReleaseOf(result)
		memory, _ = release.Advance(key, memory)
		release.Stamp(memory)
		before := stamp
		if stamp = reload.StampOf(result.Objects[0]); (stamp != before) != step.restarts {
			t.Fatalf("%s: the stamp went from %q to %q", step.name, before, stamp)
		}
	}
}

func TestWithoutAMemoryWhatRunsIsTheBaseline(t *testing.T) {
	key := reload.Key("key")
	for _, stamp := range []string{"", "0123"} {
		running := rendered(t, "", secretA)
		reload.ReleaseOf(running).Stamp(reload.MemoryOf(map[string]string{"Deployment ns/app": stamp}))
		for secret, restarts := range map[string]bool{secretA: false, secretB: true} {
			release := reload.ReleaseOf(rendered(t, "", secret))
			last, err := release.Recall(key, nil, reload.Among(running.Objects, "ns"))
			next, _ := release.Advance(key, last)
			if got := next.Stamps()["Deployment ns/app"]; err != nil || (got != stamp) != restarts {
				t.Errorf("with %s, the stamp went from %q to %q (%v)", secret, stamp, got, err)
			}
		}
	}
	release := reload.ReleaseOf(rendered(t, "", secretA))
	if _, restarts := release.Advance(key, release.Doubt(key, nil)); len(restarts) != 1 {
		t.Errorf("over a release that is not known, %v restart", restarts)
	}
}

func TestASourceThatNoReleaseUpdatesRestartsNothing(t *testing.T) {
	before, after := rendered(t, "", secretA), rendered(t, "", secretB)
	if restarts := reload.Restarts(before, after); len(restarts) != 1 {
		t.Fatalf("%v restart, want the Deployment", restarts)
	}
	after.ManifestConfigs = []workv1.ManifestConfigOption{{
		ResourceIdentifier: workv1.ResourceIdentifier{Resource: "secrets", Namespace: "ns", Name: "used"},
		UpdateStrategy:     &workv1.UpdateStrategy{Type: workv1.UpdateStrategyTypeCreateOnly},
	}}
	if restarts := reload.Restarts(before, after); len(restarts) != 0 {
		t.Errorf("%v restart", restarts)
	}
}

func TestTheClusterLeavesToTheReleaseTheSourcesThatItFills(t *testing.T) {
	for secret, follows := range map[string]bool{secretA: false, `metadata: {name: used}, data: {k: ""}`: true, "": true} {
		result := rendered(t, `RELOADER/auto: "true"`, secret)
		reload.ReleaseOf(result).Stamp(nil)
		if got := reload.Parse(result.Objects[0]).Follows("Secret/used", reload.Options{}); got != follows {
			t.Errorf("with %q, following it on the cluster is %t", secret, got)
		}
	}
}

package integration

import (
	"strings"
	"testing"

	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

func TestAnEditInPlaceIsObservedAndRolledBackEverywhereOnOnePlacementOrAtOnce(t *testing.T) {
	onEachDelivery(t, "undo", func(s *story) {
		d := desk{story: s, server: hub.Cluster}.as("lead", "wheelwright:admin")
		first := d.publish(d.templateOf("NAME", "v1"), d.addonOf("NAME", "", on("canary"), on("rest", oneByOne)))
		d.completes()

		succeeds(d.T, d.kubectl("", "patch", "addontemplate", d.name, "--type=json",
			`--patch=[{"op":"replace","path":"/spec/agentSpec/workload/manifests/1/spec/template/spec/containers/0/image","value":"edited"}]`))
		edit := d.comesTo(v1alpha1.RevisionApplied, d.observes("kubectl-patch", first))
		d.mentions(d.json(edit.Diff), `"before":"v1"`, `"after":"edited"`)
		d.comesToRun("edited", "edited", "edited")
		undone := d.comesTo(v1alpha1.RevisionApplied, d.applied(d.rollBack(adminv1alpha1.RollbackSpec{})))
		same(d.T, "the rollback's record", []any{v1alpha1.RevisionRollback, d.user}, []any{undone.Kind, undone.Actor})
		same(d.T, "the template's image", "v1", d.liveImage("NAME"))
		d.comesToRun("v1", "v1", "v1")

		d.Log("one placement goes back, and stays until the addon next changes")
		d.publish(d.templateOf("NAME", "v2"))
		d.comesToRun("v2", "v2", "v2")
		d.refuses(adminv1alpha1.CodeInvalid, d.rollBack(adminv1alpha1.RollbackSpec{Placement: "all"}), "all")
		d.applied(d.rollBack(adminv1alpha1.RollbackSpec{To: edit.Revision, Placement: "rest"}))
		d.comesToRun("v2", "edited", "edited")
		d.completes()
		d.runs("v2", "edited", "edited")
		third := d.publish(d.templateOf("NAME", "v3"))
		d.comesToRun("v3", "v3", "v3")

		d.Log("a pause holds a rollback, but not one that is for now, and outlasts both")
		d.run("pause")
		d.applied(d.rollBack(adminv1alpha1.RollbackSpec{To: edit.Revision}))
		d.stops("paused")
		d.runs("v3", "v3", "v3")
		same(d.T, "the revision that the canary was given", third, d.converges("False/True/False", "False/True/False", "False/True/False")[0].Admitted)
		d.applied(d.rollBack(adminv1alpha1.RollbackSpec{To: first, Now: true}))
		d.comesToRun("v1", "v1", "v1")
		d.publish(d.templateOf("NAME", "v4"))
		d.stops("paused")
		d.runs("v1", "v1", "v1")
	})
}

func TestWhatAnotherToolOwnsIsPinnedAndNotWrittenUnlessForced(t *testing.T) {
	t.Parallel()
	for _, owner := range []struct{ name, says, mark string }{
		{"argo", "Argo CD", `annotations: {argocd.argoproj.io/tracking-id: "addons:addon.open-cluster-management.io/AddOnTemplate:/NAME"}`},
		{"flux", "Flux", `labels: {kustomize.toolkit.fluxcd.io/name: addons, kustomize.toolkit.fluxcd.io/namespace: flux-system}`},
	} {
		t.Run(owner.name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, "owned-by-"+owner.name, clusters[:1])
			var synced int64
			sync := func(image string) {
				t.Helper()
				d.apply(strings.Replace(d.templateOf("NAME", image), "metadata: {name: NAME}", "metadata: {name: NAME, "+owner.mark+"}", 1))
				d.apply(d.addonOf("NAME", "", on("all")))
				synced = d.observes("sandbox", synced)
				d.comesToRun(image)
			}
			sync("v1")
			sync("v2")
			change := d.edit(adminv1alpha1.Request{}, d.templateOf("NAME", "forced"))
			d.refuses(adminv1alpha1.CodeOwned, d.send(change), owner.says, "AddOnTemplate NAME")

			rollback := d.rollBack(adminv1alpha1.RollbackSpec{})
			synced = d.applied(rollback)
			d.mentions(d.json(rollback.Diff), string(adminv1alpha1.OpPin))
			d.comesToRun("v1")
			same(t, "the template's image", "v2", d.liveImage("NAME"))
			d.converges("True/True/True")

			sync("v3")
			change.Force = true
			d.applied(d.send(change))
			d.comesToRun("forced")
		})
	}
}

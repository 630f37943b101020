package work

import (
	"strings"
	"testing"

	"k8s.io/utils/ptr"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/admission"
	"github.com/wheelwright-ocm/wheelwright/pkg/render"
)

func TestAWorkHasOCMsMarksAndTheReleaseOnTheWorkloadAlone(t *testing.T) {
	w := written(t, planOf(t, "r1", "", deployment))[0]
	same(t, "name", "addon-demo-deploy-0", w.Name)
	same(t, "labels", map[string]string{"open-cluster-management.io/addon-name": "demo"}, w.Labels)
	same(t, "hashes", `{"addontemplates.addon.open-cluster-management.io//demo":"abc"}`, w.Annotations["open-cluster-management.io/config-spec-hash"])
	same(t, "owner", "ManagedClusterAddOn uid", w.OwnerReferences[0].Kind+" "+string(w.OwnerReferences[0].UID))
	same(t, "objects", []string{"ns", "agent"}, namesIn(t, w))
	agent := objectsOf(t, w)[1]
	same(t, "the Deployment's labels", map[string]string{"wheelwright.dev/release": "r1.1"}, agent.GetLabels())
	same(t, "its spec", parse[map[string]any](t, deployment)["spec"], agent.Object["spec"])
}

func TestTheTemplatesConfigsAreMergedAsAKlusterletWouldPickThem(t *testing.T) {
	w := written(t, planOf(t, "r1", `manifestConfigs:
- {resourceIdentifier: {group: apps, resource: deployments, namespace: "*", name: "*"}, feedbackRules: [{type: WellKnownStatus}], feedbackScrapeType: Poll}
- {resourceIdentifier: {group: apps, resource: deployments, namespace: ns, name: agent}, updateStrategy: {type: ServerSideApply}}
- {resourceIdentifier: {group: batch, resource: jobs, namespace: ns, name: check}, conditionRules: [{condition: Complete, type: WellKnownConditions}]}
- {resourceIdentifier: {group: example.com, resource: mice, namespace: ns, name: m}, updateStrategy: {type: CreateOnly}}`, namespace, deployment, job))[0]
	configOf := func(group, resource, name string) workv1.ManifestConfigOption {
		return render.ConfigFor(w.Spec.ManifestConfigs, workv1.ResourceIdentifier{Group: group, Resource: resource, Namespace: "ns", Name: name})
	}
	agent, check := configOf("apps", "deployments", "agent"), configOf("batch", "jobs", "check")
	same(t, "feedback", []workv1.FeedBackType{"WellKnownStatus", "JSONPaths"}, []workv1.FeedBackType{agent.FeedbackRules[0].Type, agent.FeedbackRules[1].Type})
	same(t, "scrape type", "Watch", agent.FeedbackScrapeType)
	same(t, "the Deployment's strategy", "ServerSideApply", agent.UpdateStrategy.Type)
	same(t, "the Job's strategy", "ServerSideApply", check.UpdateStrategy.Type)
	same(t, "rules that would freeze the work", 0, len(check.ConditionRules))
	same[any](t, "the Job's spec", map[string]any{}, objectsOf(t, w)[2].Object["spec"])
	same(t, "a config that the hub cannot place", "CreateOnly", configOf("example.com", "mice", "m").UpdateStrategy.Type)
}

func TestWhatHoldsDataIsOrphanedUnlessItAsksToBeDeleted(t *testing.T) {
	w := written(t, planOf(t, "r1", `deleteOption: {propagationPolicy: SelectivelyOrphan, selectivelyOrphans: {orphaningRules: [{resource: configmaps, namespace: ns, name: a}]}}`,
		namespace, configMap("a", 1), configMap("b", 1),
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: mice.example.com}, spec: {group: example.com, names: {kind: Mouse, plural: mice}}}`,
		`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: ns}}`,
		`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: scratch, namespace: ns, annotations: {wheelwright.dev/delete: "true"}}}`,
		`{apiVersion: example.com/v1, kind: Mouse, metadata: {name: m, namespace: ns, annotations: {addon.open-cluster-management.io/deletion-orphan: ""}}}`,
		`{apiVersion: example.org/v1, kind: Gateway, metadata: {name: g, namespace: ns, annotations: {addon.open-cluster-management.io/deletion-orphan: ""}}}`))[0]
	var kept []string
	for _, rule := range rulesOf(w.Spec.DeleteOption) {
		kept = append(kept, rule.Resource+"/"+rule.Name)
	}
	same(t, "orphans", []string{"configmaps/a", "namespaces/ns", "customresourcedefinitions/mice.example.com", "persistentvolumeclaims/data", "mice/m", "gateways/g"}, kept)
}

func TestAnObjectTooLargeForAWorkIsRefusedByName(t *testing.T) {
	_, err := Deploy(demoAddon(), admission.Admission{}, rendered(t, "", configMap("big", MaxBytes)))
	if err == nil || !strings.Contains(err.Error(), "ConfigMap ns/big") || !strings.Contains(err.Error(), "limit of 500000") {
		t.Fatalf("got %v", err)
	}
}

func TestAWorkIsWrittenOnlyWhenItDiffersFromThePlan(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*workv1.ManifestWork)
		writes int
	}{
		"as written":             {func(*workv1.ManifestWork) {}, 0},
		"with another's label":   {func(w *workv1.ManifestWork) { w.Labels["team"] = "a" }, 0},
		"with an edited spec":    {func(w *workv1.ManifestWork) { w.Spec.DeleteOption = nil; w.Generation++ }, 1},
		"without its owner":      {func(w *workv1.ManifestWork) { w.OwnerReferences = nil }, 1},
		"edited and edited back": {func(w *workv1.ManifestWork) { w.Generation += 2 }, 2},
	} {
		t.Run(name, func(t *testing.T) {
			p := planOf(t, "r1", "", deployment)
			live := written(t, p)
			c.change(live[0])
			writes := 0
			for ; len(p.Steps(live)) > 0 && writes < 5; writes++ {
				live = written(t, p, live...)
			}
			same(t, "writes", c.writes, writes)
			restarted := planOf(t, "r1", "", deployment)
			restarted.Trim()
			same(t, "steps after a restart", nil, opsOf(restarted.Steps(live)))
		})
	}
}

func TestAnObjectIsOrphanedBeforeItMovesToAnotherWork(t *testing.T) {
	w := applied(t, written(t, planOf(t, "r1", "", namespace, configMap("a", 1), configMap("b", 200_000)))[0], nil)
	p := planOf(t, "r2", "", namespace, configMap("a", 400_000), configMap("b", 200_000))
	steps := p.Steps(list(w))
	same(t, "first", []string{"release 0"}, opsOf(steps))

	same(t, "the work is changed", true, Orphan(w, steps[0].Keep))
	w.Generation++
	same(t, "orphans", []workv1.OrphaningRule{{Resource: "namespaces", Name: "ns"}, {Resource: "configmaps", Namespace: "ns", Name: "b"}}, rulesOf(w.Spec.DeleteOption))
	same(t, "until the klusterlet has applied that", []string{"release 0"}, opsOf(p.Steps(list(w))))
	same(t, "the work is changed again", false, Orphan(w, steps[0].Keep))

	works := written(t, p, applied(t, w, nil))
	same(t, "the works", [][]string{{"ns", "a"}, {"b"}}, [][]string{namesIn(t, works[0]), namesIn(t, works[1])})

	back := planOf(t, "r3", "", namespace, configMap("a", 1), configMap("b", 1))
	same(t, "going back to one work", []string{"release 1"}, opsOf(back.Steps(list(applied(t, works[0], nil), applied(t, works[1], nil)))))
}

func TestAWorkIsNotOrphanedWhileOneOfItsObjectsCannotBeApplied(t *testing.T) {
	w := applied(t, written(t, planOf(t, "r1", "", namespace, deployment))[0], nil)
	Orphan(w, nil)
	w.Generation++
	same(t, "orphaned before it is applied", false, Orphaned(w, nil))
	same(t, "orphaned with an apply error", false, Orphaned(refuse(applied(t, w, nil), "it is invalid"), nil))
	same(t, "changes", []bool{true, false}, []bool{Orphan(w, nil), Orphan(w, nil)})
	same(t, "the strategy", "CreateOnly", w.Spec.ManifestConfigs[0].UpdateStrategy.Type)
	same(t, "orphaned in the end", true, Orphaned(applied(t, w, nil), nil))
}

func TestAJobRunsAgainIfItHasFailedOrCannotTakeTheRelease(t *testing.T) {
	again := []string{"CreateOnly", "absent", "ServerSideApply"}
	for name, c := range map[string]struct {
		status, refusal, agentSpec string
		want                       []string
	}{
		"it succeeded":            {status: `{conditions: [{type: Complete, status: "True"}]}`, want: []string{"ServerSideApply"}},
		"it failed":               {status: failedJob, want: again},
		"it cannot be changed":    {refusal: "spec.template: field is immutable", want: again},
		"it would not be deleted": {status: failedJob, agentSpec: "deleteOption: {propagationPolicy: Orphan}", want: []string{"ServerSideApply"}},
	} {
		t.Run(name, func(t *testing.T) {
			first := planOf(t, "r1", c.agentSpec, job)
			w := applied(t, written(t, first)[0], map[string]string{"Job": c.status})
			same(t, "steps under the same admission", nil, opsOf(first.Steps(list(w))))
			if c.refusal != "" {
				refuse(w, c.refusal)
			}
			p := planOf(t, "r2", c.agentSpec, job)
			var got []string
			for len(p.Steps(list(w))) > 0 && len(got) < 5 {
				w = written(t, p, w)[0]
				same(t, "steps until the work is applied", nil, opsOf(p.Steps(list(w))))
				strategy := render.ConfigFor(w.Spec.ManifestConfigs, workv1.ResourceIdentifier{Group: "batch", Resource: "jobs", Namespace: "ns", Name: "check"}).UpdateStrategy
				got = append(got, string(ptr.Deref(strategy, workv1.UpdateStrategy{Type: "absent"}).Type))
				applied(t, w, nil)
			}
			same(t, "the Job in each work that is written", c.want, got)
		})
	}
}

func TestOCMsWorksAreAdoptedWhileTheirHashesMatchAndTheirCRDsOutliveThem(t *testing.T) {
	crd := `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: mice.example.com}}`
	p := planOf(t, "r1", "", crd, deployment)
	w := applied(t, written(t, p)[0], nil)
	same(t, "our own is adopted", false, p.Adopts(list(w)))
	delete(w.Annotations, writtenAnnotation)
	w.Spec.DeleteOption = nil
	same(t, "OCM's is adopted", true, p.Adopts(list(w)))
	same(t, "it may be deleted as it is", false, Orphaned(w, p.Spares(w)))
	same(t, "a release without the CRD", []string{"release 0"}, opsOf(planOf(t, "r2", "", deployment).Steps(list(w))))
	w.Annotations[workv1.ManifestConfigSpecHashAnnotationKey] = "{}"
	same(t, "one of other configs is adopted", false, p.Adopts(list(w)))
}

package integration

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/resolve"
)

// onWorks is a story on one cluster of work delivery.
func onWorks(t *testing.T, name string, cluster int) *story {
	t.Helper()
	t.Parallel()
	return newStory(t, name, workClusters[cluster:cluster+1])
}

// works returns the addon's works in the first cluster's namespace.
func (s *story) works() []workv1.ManifestWork {
	s.Helper()
	list, err := hub.Works.WorkV1().ManifestWorks(s.clusters[0].Name).List(s.Context(), metav1.ListOptions{LabelSelector: addonv1alpha1.AddonLabelKey + "=" + s.name})
	must(s.T, err)
	return list.Items
}

// uidOf returns the UID of an object on the first cluster, or "" if there is none.
func (s *story) uidOf(object string) string {
	s.Helper()
	r := kubectl(s.T, s.clusters[0], "get", "--namespace", s.name, "--ignore-not-found", "-o", "jsonpath={.metadata.uid}", s.expand(object))
	same(s.T, "kubectl's errors", "", r.stderr)
	return r.stdout
}

func (s *story) patchInstall(cluster int, patch string, subresource ...string) {
	s.Helper()
	_, err := hub.Addons.AddonV1alpha1().ManagedClusterAddOns(s.clusters[cluster].Name).Patch(s.Context(), s.name, types.MergePatchType,
		[]byte(s.expand(patch)), metav1.PatchOptions{}, subresource...)
	must(s.T, err)
}

func TestALargeAddonIsSplitAndItsObjectsSurviveMovesBetweenWorks(t *testing.T) {
	s := onWorks(t, "work-split", 0)
	sized := func(name string, size int) string {
		return fmt.Sprintf("- {apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: NAME}, data: {a: %s}}", name, strings.Repeat("x", size))
	}
	s.template("v1", sized("a", 1), sized("b", 200_000))
	s.addon(on("all"))
	s.completes()
	uids := func() []string { return []string{s.uidOf("configmap/b"), s.uidOf("deployment/agent")} }
	before := uids()

	s.template("v1", sized("a", 310_000), sized("b", 200_000))
	s.completes()
	same(t, "the number of works", 2, len(s.works()))
	same(t, "the objects that moved", before, uids())

	s.template("v1", sized("a", 500_000))
	s.stops("ConfigMap NAME/a has", "over the limit of 500000")
	s.reports(0, "Available", "True/ProbeAvailable")

	s.template("v1", sized("a", 1), sized("b", 1))
	s.completes()
	eventually(t, "one work to be left", func() error {
		if n := len(s.works()); n != 1 {
			return fmt.Errorf("there are %d", n)
		}
		return nil
	})
	same(t, "the objects that moved back", before, uids())
	same(t, "the Deployment's generation", 1, s.deployment(0).Generation)
}

func TestAWorkThatIsEditedOrDeletedIsPutBack(t *testing.T) {
	s := onWorks(t, "work-repair", 1)
	s.install(on("all"))
	client, original := hub.Works.WorkV1().ManifestWorks(s.clusters[0].Name), s.works()[0]
	isBack := func(from *workv1.ManifestWork) {
		eventually(t, "the work to be put back", func() error {
			works := s.works()
			if len(works) != 1 || works[0].DeletionTimestamp != nil || works[0].ResourceVersion == from.ResourceVersion || works[0].Spec.Executor != nil {
				return errors.New("it is not")
			}
			same(t, "its spec", original.Spec, works[0].Spec)
			return nil
		})
	}
	for _, patch := range []string{
		`{"spec": {"executor": {"subject": {"type": "ServiceAccount", "serviceAccount": {"namespace": "a", "name": "b"}}}}}`,
		`{"metadata": {"labels": null}}`,
	} {
		edited, err := client.Patch(t.Context(), original.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		must(t, err)
		isBack(edited)
	}
	must(t, client.Delete(t.Context(), original.Name, metav1.DeleteOptions{}))
	isBack(&original)
	s.comesToRun("v1")
}

func jobManifest(name, image, annotations string) string {
	return fmt.Sprintf(`- {apiVersion: batch/v1, kind: Job, metadata: {name: %s, namespace: NAME, annotations: {%s}},
            spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: c, image: %s}]}}}}`, name, annotations, image)
}

func TestAnApplyErrorIsReportedAndARetryRunsAFailedJobAgain(t *testing.T) {
	s := onWorks(t, "work-errors", 2)
	s.template("v1", `- {apiVersion: v1, kind: ConfigMap, metadata: {name: Not_A_Name, namespace: NAME}}`)
	s.addon(on("all"))
	s.stops("ConfigMap NAME/Not_A_Name", "RFC 1123")
	s.reports(0, "ManifestApplied", "False/AddonManifestAppliedFailed")

	s.template("v1", jobManifest("check", "broken", ""))
	s.stops("Job NAME/check: failed")
	first := s.uidOf("job/check")
	s.run("retry")
	s.stops("Job NAME/check: failed")
	if s.uidOf("job/check") == first {
		t.Error("the Job has not run again")
	}
}

func TestRemovalByWorksRunsTheHooksAndKeepsWhatHoldsData(t *testing.T) {
	const hook = addonv1alpha1.AddonPreDeleteHookAnnotationKey + `: ""`
	t.Parallel()
	t.Run("a hook that succeeds", func(t *testing.T) {
		s := onWorks(t, "work-hook", 0)
		s.template("v1", jobManifest("farewell", "fine", hook),
			`- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: NAME}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1}}}}`,
			`- {apiVersion: v1, kind: ConfigMap, metadata: {name: kept, namespace: NAME, annotations: {addon.open-cluster-management.io/deletion-orphan: ""}}}`)
		s.addon(on("all"))
		s.completes()
		same(t, "the hook before the removal", "", s.uidOf("job/farewell"))
		kept := func() []string {
			return []string{s.uidOf("pvc/data"), s.uidOf("configmap/kept"), s.uidOf("namespace/NAME")}
		}
		before := kept()
		s.deleteAddon()
		s.isGoneFrom(0)
		s.runs("")
		same(t, "what stays", before, kept())
		same(t, "works", 0, len(s.works()))
		s.mentions(kubectl(t, s.clusters[0], "get", "events", "--namespace", s.name).stdout, "job/farewell")
	})
	t.Run("a hook that fails", func(t *testing.T) {
		s := onWorks(t, "work-hook-fails", 1)
		s.template("v1", jobManifest("farewell", "broken", hook))
		s.addon(on("all"))
		s.completes()
		s.deleteAddon()
		s.reports(0, "Removed", "False/Removing: skip-hooks=true): Job NAME/farewell: failed")
		s.runs("v1")
		s.patchInstall(0, `{"metadata": {"annotations": {"wheelwright.dev/skip-hooks": "true"}}}`)
		s.isGoneFrom(0)
		s.runs("")
	})
}

// managerWork writes a work as another addon manager would, with the hashes of the configs that it was made from.
func (s *story) managerWork(namespace, name, labels string, hashes map[string]string, spec string) {
	s.Helper()
	annotation, err := json.Marshal(hashes)
	must(s.T, err)
	s.apply(fmt.Sprintf(`{apiVersion: work.open-cluster-management.io/v1, kind: ManifestWork, spec: %s, metadata: {namespace: %s, name: %s,
  labels: {open-cluster-management.io/addon-name: NAME, %s}, annotations: {open-cluster-management.io/config-spec-hash: '%s'}}}`, spec, namespace, name, labels, annotation))
}

const manifestApplied = `{"type": "ManifestApplied", "status": "True", "reason": "Applied", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"}`

// deliveredByOCM has the first cluster run the template, with the image "v1", as OCM's addon manager would leave it.
func (s *story) deliveredByOCM() {
	t := s.T
	t.Helper()
	template, err := hub.Dynamic.Resource(schema.GroupVersion(addonv1alpha1.GroupVersion).WithResource("addontemplates")).Get(t.Context(), s.name, metav1.GetOptions{})
	must(t, err)
	_, hash, err := resolve.Content(template)
	must(t, err)
	workload, err := json.Marshal(template.Object["spec"].(map[string]any)["agentSpec"].(map[string]any)["workload"])
	must(t, err)
	s.apply(`{apiVersion: addon.open-cluster-management.io/v1alpha1, kind: ManagedClusterAddOn, metadata: {name: NAME, namespace: ` + s.clusters[0].Name + `}, spec: {}}`)
	s.patchInstall(0, `{"status": {"conditions": [`+manifestApplied+`], "configReferences": [{"group": "addon.open-cluster-management.io",
		"resource": "addontemplates", "name": "NAME", "desiredConfig": {"name": "NAME", "specHash": "`+hash+`"}}]}}`, "status")
	s.managerWork(s.clusters[0].Name, "addon-NAME-deploy-0", "", map[string]string{"addontemplates.addon.open-cluster-management.io//NAME": hash},
		`{workload: `+string(workload)+`, manifestConfigs: [{resourceIdentifier: {group: apps, resource: deployments, namespace: NAME, name: "*"}, feedbackRules: [{type: WellKnownStatus}]}]}`)
	s.comesToRun("v1")
}

func TestOCMsWorkIsAdoptedAsItIsAndRewrittenAtTheNextRelease(t *testing.T) {
	s := onWorks(t, "work-adopted", 2)
	s.template("v1")
	s.deliveredByOCM()
	work, deployment := s.works()[0], s.deployment(0)

	s.addon(on("all"))
	s.completes()
	s.reports(0, "Available", "True/ProbeAvailable")
	same(t, "adopted", true, s.admissionOf(0).Adopted)
	same(t, "the work's generation", work.Generation, s.works()[0].Generation)
	same(t, "the work's annotations", work.Annotations, s.works()[0].Annotations)

	s.template("v2")
	s.completes()
	s.runs("v2")
	same(t, "the work and the Deployment", []types.UID{work.UID, deployment.UID}, []types.UID{s.works()[0].UID, s.deployment(0).UID})
}

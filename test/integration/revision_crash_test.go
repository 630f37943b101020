package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/test/sandbox"
)

// holdWrites has the API server refuse changes to the story's configs of these kinds, but for dry runs and its admin's.
func (d desk) holdWrites(kinds ...string) {
	d.Helper()
	d.apply(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: NAME}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [addon.open-cluster-management.io], apiVersions: [v1alpha1], operations: [UPDATE], resources: [addontemplates, addondeploymentconfigs]}]
  validations:
    - message: the test holds this write
      expression: >-
        request.dryRun || request.userInfo.username == '%s' || !(request.kind.kind in '%s'.split(',')) ||
        object.metadata.?namespace.orValue(object.metadata.name) != 'NAME'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: NAME}
spec: {policyName: NAME, validationActions: [Deny]}`, sandbox.AdminUser, strings.Join(kinds, ",")))
	for kind, path := range map[string]string{"AddOnTemplate": "addontemplates/NAME", "AddOnDeploymentConfig": "namespaces/NAME/addondeploymentconfigs/settings"} {
		eventually(d.T, "the policy to take effect on the "+kind, func() error {
			err := d.plain().send(d.T, "PATCH", d.expand("/apis/addon.open-cluster-management.io/v1alpha1/"+path), "{}")
			return holds(slices.Contains(kinds, kind) == (err != nil), err)
		})
	}
}

// writeOf waits for the hub's try to write one of the story's configs.
func (d desk) writeOf(config v1alpha1.ObjectRef, since time.Time, succeeds bool) {
	d.Helper()
	eventually(d.T, "the hub to write "+config.String(), func() error {
		return holds(len(writes(d.T, hub, func(w sandbox.Write) bool {
			return w.User == sandbox.HubUser && !w.DryRun && w.Time.After(since) && w.Resource == strings.ToLower(config.Kind)+"s" &&
				w.Namespace == config.Namespace && w.Name == config.Name && (w.Code < 300) == succeeds
		})) > 0, nil)
	})
}

// This test kills the hub, so it does not run in parallel.
func TestNoClusterSeesHalfOfARevisionThatTheHubWasKilledIn(t *testing.T) {
	d := newDesk(t, "halfway", clusters[:2])
	d.publish(d.templateOf("NAME", "template1-{{VALUE}}"), d.settings("config1"), d.addonOf("NAME", "NAME/settings", on("all")))
	d.completes()
	d.holdWrites("AddOnTemplate", "AddOnDeploymentConfig")

	start := time.Now()
	change := d.edit(adminv1alpha1.Request{IdempotencyKey: "both"}, d.templateOf("NAME", "template2-{{VALUE}}"), d.settings("config2"))
	outcome := d.results(adminv1alpha1.Published, d.send(change))
	same(t, "the phase", v1alpha1.RevisionCommitted, outcome.Phase)
	stored, err := hub.Wheelwright.WheelwrightV1alpha1().AddOnRevisions().Get(t.Context(), v1alpha1.RevisionName(outcome.Revision), metav1.GetOptions{})
	must(t, err)
	same(t, "the changes", 2, len(stored.Spec.Changes))
	first, last := stored.Spec.Changes[0].ObjectRef, stored.Spec.Changes[1].ObjectRef
	d.holdWrites(last.Kind)
	d.writeOf(first, start, true)
	d.writeOf(last, start, false)

	hub.Manager.Kill()
	killed := time.Now()
	must(t, hub.Manager.Start())
	must(t, hub.WaitForAdminAPI(t.Context(), hub.Manager))
	d.writeOf(last, killed, false)
	t.Log("the new hub rolls out other addons meanwhile, and answers the publisher's retry")
	witness := newDesk(t, "halfway-witness", clusters[:1])
	witness.publish(d.templateOf("NAME", "v1"), d.addonOf("NAME", "", on("all")))
	witness.completes()
	same(t, "the replayed revision", outcome.Revision, d.results(adminv1alpha1.Replayed, d.send(change)).Revision)
	d.runs("template1-config1", "template1-config1")

	d.holdWrites()
	d.comesTo(v1alpha1.RevisionApplied, outcome.Revision)
	d.comesToRun("template2-config2", "template2-config2")
	for i := range d.clusters {
		same(t, "the generation of a Deployment that has changed once", 2, d.deployment(i).Generation)
	}
	same(t, "the revisions, none of which observes the half", 2, len(d.history("NAME")))
}

func TestAnEditBeforeTheHubsWriteStandsAndSupersedesTheRevision(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "overtaken", clusters[:1])
	d.publish(d.templateOf("NAME", "v1"), d.settings("any"), d.addonOf("NAME", "NAME/settings", on("all")))
	d.completes()
	d.holdWrites("AddOnTemplate")
	held := d.results(adminv1alpha1.Published, d.try(adminv1alpha1.Request{}, d.templateOf("NAME", "published"))).Revision

	_, err := d.api.Rollback(t.Context(), adminv1alpha1.RollbackSpec{AddOn: d.name})
	d.refuses(adminv1alpha1.CodeBusy, answer{err: err})

	d.apply(d.templateOf("NAME", "by-hand"))
	d.holdWrites()
	d.mentions(d.comesTo(v1alpha1.RevisionSuperseded, held).Message, "AddOnTemplate NAME")
	d.observes("sandbox", held)
	d.comesToRun("by-hand")
	same(t, "the template's image", "by-hand", d.liveImage("NAME"))
	same(t, "the generation of a Deployment that has changed once", 2, d.deployment(0).Generation)
}

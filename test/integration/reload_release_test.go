package integration

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/test/charttest"
	"github.com/wheelwright-ocm/wheelwright/test/sandbox"
)

// configured is a release whose Deployments "app" and "aloof" use its sources. "agent" uses none.
type configured struct{ image, setting, label, token string }

func (c configured) manifests() []string {
	deadline := ""
	if c.token == "broken" {
		// A work shows only the deadline that pods miss.
		deadline = "progressDeadlineSeconds: 3,"
	}
	// The workloads come first, so that the order of applying is not the template's.
	return []string{
		"- " + sourceUser("Deployment", "app", asks, c.image, deadline),
		"- " + sourceUser("Deployment", "aloof", `reloader.stakater.com/auto: "false"`, "v1"),
		fmt.Sprintf("- {apiVersion: v1, kind: ConfigMap, metadata: {namespace: NAME, name: settings, labels: {l: %q}}, data: {key: %q}}", c.label, c.setting),
		"- " + plainSecret("token", c.token),
	}
}

func (s *story) releases(c configured) {
	s.Helper()
	s.template("v1", c.manifests()...)
}

func TestAReleaseThatChangesASourceRestartsItsUsersOnceAndABadOneStopsAtTheCanary(t *testing.T) {
	onEachDelivery(t, "own-config", func(s *story) {
		canary, rest := workScene{s.T, s.name, s.clusters[0]}, workScene{s.T, s.name, s.clusters[1]}
		c := configured{"v1", "a", "a", "first"}
		s.releases(c)
		s.addon(on("all", "rolloutStrategy: {type: ProgressivePerGroup, progressivePerGroup: {mandatoryDecisionGroups: [{groupName: canary}]}}"))
		s.completes()
		canary.recordOf("deployment/app", "Secret/certificate")

		s.Log("A source's labels restart nothing.")
		c.label = "b"
		s.releases(c)
		s.completes()
		canary.revisionsAre("agent=1 aloof=1 app=1")

		s.Log("R10: a source and the image change in one write, after the source, and success waits for the new pods.")
		c.image, c.setting = "v2", "b"
		before := len(canary.agentWrites())
		s.releases(c)
		s.completes()
		for _, scene := range []workScene{canary, rest} {
			status := kubectl(s.T, scene.cluster, "get", "deployment/app", "-n", s.name,
				`-o=jsonpath={.metadata.annotations.deployment\.kubernetes\.io/revision} {.status['replicas','updatedReplicas','readyReplicas']}`)
			same(s.T, "the revision and the pods at success", "2 1 1 1", status.stdout)
		}
		same(s.T, "the writes", []string{"configmaps/settings", "deployments/app"},
			slices.DeleteFunc(canary.agentWrites()[before:], func(w string) bool { return w == "deployments/agent" || w == "deployments/aloof" }))

		s.Log("A dry run names what a change of config alone restarts.")
		c.token = "broken"
		d := desk{story: s, server: hub.Cluster}.as("lead", "wheelwright:admin")
		template := strings.Replace(d.templateOf("NAME", "v1", c.manifests()...), "selector: {matchLabels: {app: agent}}", "replicas: 2\n            selector: {matchLabels: {app: agent}}", 1)
		preview := d.try(adminv1alpha1.Request{DryRun: true}, template)
		d.mentions(d.json(preview.Outcome), `"restarts":["Deployment NAME/app"]`)

		s.Log("A bad Secret stops at the canary, and the rollback restarts the pods that had it.")
		s.policy("{onFailure: Rollback}")
		s.releases(c)
		s.shows("RolledBack")
		canary.revisionsAre("agent=1 aloof=1 app=4")
		canary.has("deployment/app", "{.status['replicas','updatedReplicas','readyReplicas']}", "1 1 1")
		canary.has("secret/token", "{.data.key}", "Zmlyc3Q=")
		rest.revisionsAre("agent=1 aloof=1 app=2")
		s.reports(0, "ConfigReloaded", "True/StampsV1: Deployment NAME/app=")
	})
}

func TestRotatingASecretOfTheHubRestartsThePodsThatUseItsCopy(t *testing.T) {
	onEachDelivery(t, "hub-token", func(s *story) {
		rotate := func(value string) {
			s.Helper()
			s.apply(hubConfig("Secret", "NAME/token", "key: "+value, v1alpha1.UseAsAnnotation+": object"))
		}
		rotate("first")
		s.apply(`{apiVersion: addon.open-cluster-management.io/v1alpha1, kind: AddOnDeploymentConfig, metadata: {namespace: NAME, name: NAME}, spec: {agentInstallNamespace: NAME}}`)
		s.template("v1", "- "+sourceUser("Deployment", "app", "", "v1"))
		s.apply(`
apiVersion: addon.open-cluster-management.io/v1alpha1
kind: ClusterManagementAddOn
metadata: {name: NAME}
spec:
  supportedConfigs:
    - {group: addon.open-cluster-management.io, resource: addontemplates, defaultConfig: {name: NAME}}
    - {group: addon.open-cluster-management.io, resource: addondeploymentconfigs, defaultConfig: {namespace: NAME, name: NAME}}
    - {group: "", resource: secrets, defaultConfig: {namespace: NAME, name: token}}
  installStrategy: {type: Placements, placements: [` + on("canary", allAtOnce) + "]}")
		s.completes()
		rotate("second")
		workScene{s.T, s.name, s.clusters[0]}.revisionsAre("agent=1 app=2")
		s.completes()
	})
}

func TestAChartsWorkloadRestartsWhenItsValuesChangeASource(t *testing.T) {
	onEachShelf(t, "chart-config", func(c chartShelf) {
		c.charts.Push("web", "1.0.0", charttest.Pack(c.T, "web", "1.0.0", map[string]string{
			"templates/app.yaml":      c.expand(sourceUser("Deployment", "app", "", "v1")),
			"templates/settings.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {key: {{ .Values.key }} } }",
		}))
		for i, values := range []string{"key: a", "key: b"} {
			c.apply(c.chart(c.source("1.0.0"), "values: {"+values+"}"))
			c.apply(chartAddOn(on("canary", allAtOnce)))
			workScene{c.T, c.name, c.clusters[0]}.revisionsAre(fmt.Sprint("app=", i+1))
			c.completes()
		}
	})
}

func TestNothingRestartsOnAdoptionOrOnAMoveAndTheNextChangeIsNotMissed(t *testing.T) {
	t.Parallel()
	cluster := addCluster(t, "adopting")
	scene := newWorkScene(t, "adopting", cluster)
	m := move{newStory(t, "adopting", []*sandbox.Member{cluster}), scene, cluster.Name}
	c := configured{"v1", "a", "a", "first"}
	release := func(revision string) {
		t.Helper()
		m.releases(c)
		m.completes()
		scene.revisionsAre("agent=1 aloof=1 app=" + revision)
	}
	moveTo := func(delivery, works string) {
		t.Helper()
		succeeds(t, kubectl(t, hub, "label", "managedcluster", m.cluster, v1alpha1.DeliveryLabel+"="+delivery, "--overwrite"))
		if m.hasWorks(works); works != "" {
			scene.applied(works, "1")
		}
	}
	// Each release that leaves the sources alone also shows that what came before it restarted nothing.
	relabel := func(revision string) { t.Helper(); c.label += "x"; release(revision) }
	change := func(revision string) { t.Helper(); c.setting += "x"; release(revision) }

	for _, manifest := range c.manifests() {
		apply(t, cluster, m.expand(asRendered(strings.TrimPrefix(manifest, "- "), cluster)))
	}
	scene.run("patch", "secret/token", "-p", `{"stringData":{"theirs":"stays"}}`)
	scene.revisionsAre("aloof=1 app=1")
	m.releases(c)
	m.addon(on("all", allAtOnce))
	relabel("1")
	relabel("1")

	t.Log("A workload that no release has restarted moves as it is.")
	const work = "addon-adopting-deploy-0"
	moveTo(v1alpha1.DeliveryWork, work)
	relabel("1")
	moveTo(v1alpha1.DeliveryDirect, "")
	change("2")
	must(t, cluster.Agent.Restart())
	relabel("2")

	t.Log("The hub knows the agent's stamps, and the agent the hub's.")
	moveTo(v1alpha1.DeliveryWork, work)
	relabel("2")
	change("3")
	moveTo(v1alpha1.DeliveryDirect, "")
	relabel("3")
	change("4")

	t.Log("An agent whose record has no digests, as one of an earlier version, misses no release that came while it was replaced.")
	must(t, cluster.Agent.Stop())
	forgetDigests(scene)
	c.token = "second"
	m.releases(c)
	must(t, cluster.Agent.Start())
	release("5")
	must(t, cluster.Agent.Stop())
	forgetDigests(scene)
	must(t, cluster.Agent.Start())
	relabel("5")
}

// asRendered gives a sourceUser the variable that a template's workloads get.
func asRendered(manifest string, cluster *sandbox.Member) string {
	return strings.Replace(manifest, "value: a}", "value: a}, {name: CLUSTER_NAME, value: "+cluster.Name+"}", 1)
}

func forgetDigests(s workScene) {
	s.Helper()
	secrets := s.cluster.Kube.CoreV1().Secrets(v1alpha1.AgentNamespace)
	list, err := secrets.List(s.Context(), metav1.ListOptions{FieldSelector: "type=wheelwright.dev/addon"})
	must(s.T, err)
	record := &list.Items[0]
	without := bytes.Replace(record.Data["record"], []byte(`"reloads":`), []byte(`"unread":`), 1)
	must(s.T, holds(!bytes.Equal(without, record.Data["record"]), "the record has no digests"))
	record.Data["record"] = without
	_, err = secrets.Update(s.Context(), record, metav1.UpdateOptions{})
	must(s.T, err)
}

func TestTheReleaseAfterOCMsRestartsOnlyWhatUsesASourceThatItChanges(t *testing.T) {
	s := onWorks(t, "ocm-config", 1)
	scene := workScene{t, s.name, s.clusters[0]}
	other := func(secret string) string {
		return "- " + strings.Replace(asRendered(sourceUser("Deployment", secret, "", "v1"), s.clusters[0]), "{name: token}", "{name: "+secret+"}", 1)
	}
	s.template("v1", other("changes"), other("stays"), "- "+plainSecret("changes", "a"), "- "+plainSecret("stays", "a"))
	s.deliveredByOCM()
	s.addon(on("all"))
	s.completes()
	scene.revisionsAre("agent=1 changes=1 stays=1")
	s.template("v1", other("changes"), other("stays"), "- "+plainSecret("changes", "b"), "- "+plainSecret("stays", "a"))
	s.completes()
	// The stand-in for OCM did not give "agent" the variable that a render adds.
	scene.revisionsAre("agent=2 changes=2 stays=1")
}

package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wheelwright-ocm/wheelwright/test/sandbox"
)

const rolloutsCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: rollouts.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: Rollout, plural: rollouts}
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`

// survivesRepairs shows R4: neither the repair of the workload, nor that of its own source, nor a release restarts it.
func survivesRepairs(s *story, scene workScene, label, revisions string) {
	s.Helper()
	scene.run("scale", "deployment/app", "--replicas=3")
	scene.has("deployment/app", "{.spec.replicas}", "1")
	scene.run("patch", "configmap/settings", "-p", `{"data":{"key":"drift"}}`)
	scene.has("configmap/settings", "{.data.key}", "a")
	releaseAsker(s, label)
	s.completes()
	scene.revisionsAre(revisions)
}

// releaseAsker has a Deployment whose restart takes longer than the agent waits before it tells the hub of trouble.
func releaseAsker(s *story, label string) {
	s.Helper()
	s.template("v1", "- "+sourceUser("Deployment", "app", asks+", release: "+label, "v1", "replicas: 1, minReadySeconds: 7,"), "- "+plainMap("settings", "key: a"))
}

func TestAnAddonsWorkloadFollowsASecretOnTheClusterWithoutTroublingTheHub(t *testing.T) {
	t.Parallel()
	cluster := addCluster(t, "rotating")
	scene, s := newWorkScene(t, "rotating", cluster), newStory(t, "rotating", []*sandbox.Member{cluster})
	scene.put(plainSecret("certificate", "first"), sourceUser("Deployment", "stranger", asks, "v1"))
	releaseAsker(s, "a")
	s.addon(on("all", allAtOnce))
	s.completes()
	scene.recordOf("deployment/app", "Secret/certificate")

	reported := s.installOn(0).ResourceVersion
	scene.put(plainSecret("certificate", "second"))
	scene.revisionsAre("agent=1 app=2 stranger=1")
	same(t, "the cause", "Secret/certificate changed (auto)", scene.recordOf("deployment/app", "cause").Cause)
	scene.hasEvent("app", "Reloaded", "Secret/certificate changed")
	scene.has("deployment/app", "{.status['replicas','updatedReplicas','availableReplicas']}", "1 1 1")
	same(t, "the version of the ManagedClusterAddOn", reported, s.installOn(0).ResourceVersion)
	survivesRepairs(s, scene, "b", "agent=1 app=2 stranger=1")

	t.Log("R1: a change that the agent did not see is caught, here by the other strategy.")
	must(t, cluster.Agent.Stop())
	scene.put(plainSecret("certificate", "third"))
	scene.runAgentWith("env", "--reload-strategy=env-vars")
	scene.revisionsAre("agent=1 app=3 stranger=1")
	survivesRepairs(s, scene, "c", "agent=1 app=3 stranger=1")
	scene.has("deployment/app", `{..env[?(@.name=="STAKATER_CERTIFICATE_SECRET")].value}`, scene.recordOf("deployment/app", "cause").Stamp)
}

func TestTheAgentReplacesReloaderForAWholeCluster(t *testing.T) {
	t.Parallel()
	cluster := addCluster(t, "reloading")
	s, outside := newWorkScene(t, "reloading", cluster), newWorkScene(t, "unselected", cluster)
	succeeds(t, kubectl(t, cluster, "label", "namespace", s.name, "reload=yes"))
	flags := []string{"--reload=all", "--reload-on-create", "--reload-on-delete", "--reload-namespace-selector=reload=yes",
		"--reload-source-selector=!static", "--reload-ignored-kinds=configmaps"}
	pod := `{spec: {restartPolicy: Never, containers: [{name: a, image: a, envFrom: [{secretRef: {name: token}}]}]}}`
	batch := func(kind, name, optIn, spec string) string {
		return fmt.Sprintf(`{apiVersion: batch/v1, kind: %s, metadata: {namespace: NAME, name: %s, annotations: {%s, wheelwright.dev/reload-job: %q}}, spec: %s}`, kind, name, asks, optIn, spec)
	}
	cronJob := `{schedule: "0 0 31 2 *", suspend: true, jobTemplate: {spec: {template: ` + pod + `}}}`
	rollout := func(name, annotations string) string {
		return strings.Replace(sourceUser("Rollout", name, annotations, "v1"), "apps/v1", "argoproj.io/v1alpha1", 1)
	}
	outside.put(plainSecret("token", "first"), sourceUser("Deployment", "auto", asks, "v1"))
	s.put(plainSecret("token", "first"), plainMap("settings", "key: a"),
		sourceUser("Deployment", "auto", asks, "v1"), sourceUser("DaemonSet", "daemons", asks, "v1"), sourceUser("StatefulSet", "stateful", asks, "v1"),
		sourceUser("Deployment", "named", `secret.reloader.stakater.com/reload: "[, tls-.*"`, "v1"),
		sourceUser("Deployment", "paused", asks+`, deployment.reloader.stakater.com/pause-period: 1h`, "v1"),
		sourceUser("Deployment", "silent", "", "v1"),
		batch("Job", "again", "true", "{template: "+pod+"}"), batch("Job", "once", "false", "{template: "+pod+"}"),
		batch("CronJob", "suspended", "true", cronJob), batch("CronJob", "trigger", "even-if-suspended", cronJob))

	t.Log("R2: first sight restarts nothing. R5: a bad pattern is reported on its workload. A kind may come later.")
	s.runAgentWith("all", flags...)
	apply(t, cluster, rolloutsCRD)
	s.put(rollout("anew", asks), rollout("in-place", asks+", reloader.stakater.com/rollout-strategy: restart"))
	restarted := []string{"deployment/auto", "daemonset/daemons", "statefulset/stateful", "rollout/anew", "rollout/in-place", "job/again", "cronjob/trigger"}
	for _, workload := range append(restarted, "deployment/named", "deployment/paused", "cronjob/suspended") {
		same(t, "the stamp of "+workload, "", s.recordOf(workload, "key").Stamp)
	}
	s.hasEvent("named", "ReloadAnnotationInvalid", `"[" is not a regular expression`)
	jobs := func() []string {
		return strings.Fields(kubectl(t, cluster, "get", "jobs/again", "jobs/once", "-n", s.name, "-o=jsonpath={.items[*].metadata.uid}").stdout)
	}
	firstJobs := jobs()

	t.Log("Labels, ignored kinds and unselected sources restart nothing, and a change restarts each kind once.")
	s.run("label", "secret/token", "a=b")
	s.put(plainMap("settings", "key: b"), strings.Replace(plainSecret("tls-static", "a"), "metadata: {", "metadata: {labels: {static: a}, ", 1))
	outside.put(plainSecret("token", "second"))
	s.put(plainSecret("token", "second"))
	for _, workload := range restarted {
		same(t, "the cause for "+workload, "Secret/token changed (auto)", s.recordOf(workload, "cause").Cause)
	}
	s.recordOf("deployment/paused", "pendingSince")
	s.revisionsAre("auto=2 named=1 paused=1 silent=1")
	s.has("daemonset/daemons", "{.metadata.generation}", "2")
	s.has("statefulset/stateful", "{.metadata.generation}", "2")
	restarts := kubectl(t, cluster, "get", "rollouts", "-n", s.name, `-o=go-template={{range .items}}{{if .spec.restartAt}}at{{end}}{{if .spec.template.metadata.annotations}}template{{end}} {{end}}`)
	same(t, "how the Rollouts restart", "template at ", restarts.stdout)
	s.has("jobs", "{.items[*].metadata.ownerReferences[*].name}", "trigger") // R8
	if now := jobs(); now[0] == firstJobs[0] || now[1] != firstJobs[1] {
		t.Errorf("the Jobs went from %v to %v, want only the first replaced", firstJobs, now)
	}

	t.Log("R7: the pause period outlasts the agent. R2: its restart restarts nothing.")
	must(t, cluster.Agent.Stop())
	s.run("annotate", "deployment/paused", "--overwrite", "deployment.reloader.stakater.com/pause-period=5s")
	s.runAgentWith("again", flags...)
	s.revisionsAre("auto=2 named=1 paused=2 silent=1")
	s.has("deployment/paused", "{.spec.paused}", "")

	t.Log("A source that a pattern matches comes and goes.")
	s.put(plainSecret("tls-1", "a"))
	s.recordOf("deployment/named", "Secret/tls-1 was created")
	s.revisionsAre("auto=2 named=2 paused=2 silent=1")
	s.run("delete", "secret/tls-1")
	s.revisionsAre("auto=2 named=3 paused=2 silent=1")
	outside.revisionsAre("auto=1")
}

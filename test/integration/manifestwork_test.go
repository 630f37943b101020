package integration

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/wheelwright-ocm/wheelwright/test/sandbox"
)

// workScene is a user's plain ManifestWorks on one cluster. NAME in its YAML is its name, and that of its namespace there.
type workScene struct {
	*testing.T
	name    string
	cluster *sandbox.Member
}

func newWorkScene(t *testing.T, name string, cluster *sandbox.Member) workScene {
	t.Helper()
	apply(t, cluster, "{apiVersion: v1, kind: Namespace, metadata: {name: "+name+"}}")
	return workScene{t, name, cluster}
}

func (s workScene) expand(text string) string { return strings.ReplaceAll(text, "NAME", s.name) }

// work writes a work. More of its spec is YAML in flow style.
func (s workScene) work(name, spec string, manifests ...string) {
	s.Helper()
	apply(s.T, hub, s.expand(fmt.Sprintf(`
apiVersion: work.open-cluster-management.io/v1
kind: ManifestWork
metadata: {name: %s, namespace: %s}
spec: {workload: {manifests: [%s]}, %s}`, name, s.cluster.Name, strings.Join(manifests, ", "), spec)))
}

func (s workScene) delete(work string) {
	s.Helper()
	succeeds(s.T, kubectl(s.T, hub, "delete", "manifestwork", s.expand(work), "-n", s.cluster.Name))
}

func (s workScene) run(args ...string) {
	s.Helper()
	succeeds(s.T, kubectl(s.T, s.cluster, append(args, "-n", s.name)...))
}

// prints waits until a JSONPath template gives the text for an object. One that does not exist gives "".
func (s workScene) prints(cluster anyCluster, namespace, object, template, want string) {
	s.Helper()
	eventually(s.T, object+" to show "+want, func() error {
		got := kubectl(s.T, cluster, "get", s.expand(object), "-n", namespace, "--ignore-not-found", "-o", "jsonpath="+template)
		return holds(got.code == 0 && got.stdout == s.expand(want), got)
	})
}

func (s workScene) has(object, template, want string) {
	s.Helper()
	s.prints(s.cluster, s.name, object, template, want)
}

func (s workScene) reports(work, template, want string) {
	s.Helper()
	s.prints(hub, s.cluster.Name, "manifestwork/"+work, template, want)
}

func (s workScene) applied(work, generation string) {
	s.Helper()
	s.reports(work, conditionField(".status", "Applied", "status")+conditionField(".status", "Applied", "observedGeneration"), "True"+generation)
}

func conditionField(parent, conditionType, field string) string {
	return fmt.Sprintf(`{%s.conditions[?(@.type=="%s")].%s}`, parent, conditionType, field)
}

func nthManifest(ordinal int) string {
	return fmt.Sprintf(".status.resourceStatus.manifests[%d]", ordinal)
}

func plainMap(name, data string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: NAME}, data: {%s}}", name, data)
}

func plainMapConfig(name, fields string) string {
	return fmt.Sprintf("{resourceIdentifier: {resource: configmaps, namespace: NAME, name: %s}, %s}", name, fields)
}

func TestAPlainWorkIsAppliedReportedPrunedAndRemoved(t *testing.T) {
	t.Parallel()
	s := workScene{t, "plain", clusters[0]}
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: NAME}}"
	const deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: NAME}, spec: {replicas: 2, paused: false,
    selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}}}`
	const rules = `manifestConfigs: [{resourceIdentifier: {group: apps, resource: deployments, namespace: NAME, name: "*"},
    feedbackRules: [{type: WellKnownStatus}, {type: JSONPaths, jsonPaths: [{name: selector, path: .spec.selector}]}],
    conditionRules: [{condition: Full, type: CEL, celExpressions: ["object.status.readyReplicas == 2"]}]}]`
	s.work("NAME", rules, deployment, plainMap("extra", "a: b"), namespace)
	s.applied("NAME", "1")
	s.reports("NAME", "{range .status.resourceStatus.manifests[*]}{.resourceMeta.ordinal} {.resourceMeta.resource} {end}", "0 deployments 1 configmaps 2 namespaces ")
	s.reports("NAME", "{"+nthManifest(0)+".statusFeedback.values[*].fieldValue['integer','jsonRaw']}", `2 2 2 {"matchLabels":{"app":"web"}}`)
	s.reports("NAME", conditionField(".status", "Available", "status")+conditionField(".status", "Full", "status"), "TrueTrue")

	settled := time.Now()
	s.run("delete", "configmap", "extra")
	s.has("configmap/extra", "{.data.a}", "b")
	same(t, "writes to a work whose status has not changed", 0, len(writes(t, hub, func(w sandbox.Write) bool {
		return w.Resource == "manifestworks" && w.Name == s.name && w.Time.After(settled)
	})))

	s.work("NAME", rules, deployment, namespace)
	s.has("configmap/extra", "{.metadata.name}", "")

	s.run("patch", "deployment", "web", "-p", `{"metadata":{"finalizers":["example.com/hold"]}}`)
	succeeds(t, kubectl(t, hub, "delete", "manifestwork", s.name, "-n", s.cluster.Name, "--wait=false"))
	s.reports("NAME", conditionField(".status", "Deleting", "message"), "ManifestWork is being deleted: Deployment NAME/web: waiting for the finalizers example.com/hold")
	s.run("patch", "deployment", "web", "-p", `{"metadata":{"finalizers":null}}`)
	s.has("namespace/NAME", "{.status.phase}", "Terminating")
}

func TestAPlainWorkFollowsItsUpdateStrategies(t *testing.T) {
	t.Parallel()
	s := newWorkScene(t, "plain-strategies", clusters[1])
	apply(t, s.cluster, s.expand(plainMap("read", "v: theirs")+"\n---\n"+plainMap("contested", "v: theirs")))
	configs := "manifestConfigs: [" + strings.Join([]string{
		plainMapConfig("contested", "updateStrategy: {type: ServerSideApply}"),
		plainMapConfig("once", "updateStrategy: {type: CreateOnly}"),
		plainMapConfig("read", "updateStrategy: {type: ReadOnly}, feedbackRules: [{type: JSONPaths, jsonPaths: [{name: v, path: .data.v}]}]"),
		plainMapConfig("part", "updateStrategy: {type: ServerSideApply, serverSideApply: {ignoreFields: [{condition: OnSpokePresent, jsonPaths: [.data.v]}]}}"),
	}, ", ") + "]"
	write := func(v string) {
		s.work("NAME", configs, plainMap("contested", "v: "+v), plainMap("read", "v: "+v), plainMap("once", "v: "+v), plainMap("part", "v: "+v+", w: "+v))
	}
	write("one")
	s.reports("NAME", conditionField(".status", "Applied", "status")+" "+conditionField(".status.resourceStatus.manifests[*]", "Applied", "status"), "False False True True True")
	s.run("patch", "configmap", "read", "-p", `{"data":{"v":"changed"}}`)
	s.reports("NAME", "{"+nthManifest(1)+".statusFeedback.values[0].fieldValue.string}", "changed")

	s.run("delete", "configmap", "contested")
	write("two")
	s.applied("NAME", "2")
	s.has("configmap/contested", "{.data.v}", "two")
	s.has("configmap/once", "{.data.v}", "one")
	s.has("configmap/part", "{.data.v} {.data.w}", "one two")

	s.delete("NAME")
	s.has("configmap/once", "{.data.v}", "")
	s.has("configmap/read", "{.data.v}", "changed")
}

func TestAnObjectStaysWhileAWorkWantsItOrOnceItIsOrphaned(t *testing.T) {
	t.Parallel()
	s := newWorkScene(t, "plain-sharing", clusters[2])
	const orphan = "deleteOption: {propagationPolicy: SelectivelyOrphan, selectivelyOrphans: {orphaningRules: [{resource: configmaps, namespace: NAME, name: kept}]}}"
	s.work("NAME-a", orphan, plainMap("same", "v: one"), plainMap("moving", "v: one"), plainMap("kept", "v: one"))
	s.applied("NAME-a", "1")
	uid := kubectl(t, s.cluster, "get", "configmap/moving", "-n", s.name, "-o", "jsonpath={.metadata.uid}").stdout
	s.work("NAME-b", "", plainMap("same", "v: one"), plainMap("moving", "v: two"))
	s.reports("NAME-b", conditionField(".status.resourceStatus.manifests[*]", "Applied", "status"), "True False")

	s.delete("NAME-a")
	s.applied("NAME-b", "1")
	s.has("configmap/moving", "{.metadata.uid} {.data.v}", uid+" two")
	s.delete("NAME-b")
	s.has("configmaps", "{.items[?(@.data.v)].metadata.name}", "kept")
}

func TestACompleteWorkIsLeftAloneAndExpires(t *testing.T) {
	t.Parallel()
	s := newWorkScene(t, "plain-complete", clusters[0])
	const job = `{apiVersion: batch/v1, kind: Job, metadata: {name: once, namespace: NAME},
    spec: {template: {spec: {restartPolicy: Never, containers: [{name: once, image: once}]}}}}`
	const rule = `manifestConfigs: [{resourceIdentifier: {group: batch, resource: jobs, namespace: NAME, name: once},
    conditionRules: [{condition: Complete, type: WellKnownConditions}]}]`
	s.work("NAME", rule, job, plainMap("input", "v: one"))
	s.reports("NAME", conditionField(".status", "Complete", "status"), "True")

	s.run("delete", "job", "once")
	s.work("NAME", rule, job, plainMap("input", "v: two"))
	s.reports("NAME", conditionField(".status", "Complete", "observedGeneration")+conditionField(".status", "Complete", "status")+
		conditionField(".status", "Available", "status"), "2TrueFalse")
	s.has("configmap/input", "{.data.v}", "one")

	s.work("NAME", rule+", deleteOption: {ttlSecondsAfterFinished: 1}", job, plainMap("input", "v: two"))
	s.reports("NAME", "{.metadata.name}", "")
	s.has("configmap/input", "{.data.v}", "")
}

func TestAWorkDoesOnlyWhatItsExecutorMay(t *testing.T) {
	t.Parallel()
	s := newWorkScene(t, "plain-executor", clusters[1])
	s.run("create", "configmap", "theirs", "--from-literal=v=theirs")
	s.run("create", "role", "tenant", "--resource=configmaps", "--verb=get,create,patch")
	s.run("create", "rolebinding", "tenant", "--role=tenant", "--serviceaccount="+s.name+":tenant")
	s.work("NAME", "executor: {subject: {type: ServiceAccount, serviceAccount: {namespace: NAME, name: tenant}}}",
		plainMap("mine", "v: mine"), plainMap("theirs", "v: mine"), "{apiVersion: v1, kind: Secret, metadata: {name: denied, namespace: NAME}}")
	s.reports("NAME", conditionField(".status.resourceStatus.manifests[*]", "Applied", "status"), "True False False")
	s.delete("NAME")
	s.has("configmaps", "{.items[*].data.v}", "theirs")
}

func TestAWorkThatVanishesDuringAnOutageRemovesNothing(t *testing.T) {
	t.Parallel()
	s := newWorkScene(t, "plain-outage", addCluster(t, "plain-outage"))
	s.work("vanishes", "", plainMap("stays", "v: one"))
	s.work("deleted", "", plainMap("goes", "v: one"))
	s.work("orphaned", "", plainMap("orphaned", "v: one"))
	for _, work := range []string{"vanishes", "deleted", "orphaned"} {
		s.applied(work, "1")
	}

	s.cluster.CutOff()
	s.work("orphaned", "deleteOption: {propagationPolicy: Orphan}", plainMap("orphaned", "v: one"))
	succeeds(t, kubectl(t, hub, "delete", "manifestworks", "vanishes", "deleted", "orphaned", "-n", s.cluster.Name, "--wait=false"))
	succeeds(t, kubectl(t, hub, "patch", "manifestwork", "vanishes", "-n", s.cluster.Name, "--type=merge", "-p", `{"metadata":{"finalizers":null}}`))
	must(t, s.cluster.Agent.Restart())
	s.cluster.Reconnect()

	s.prints(s.cluster, "wheelwright-agent", "secrets", `{.items[?(@.type=="wheelwright.dev/inventory")].metadata.name}`, "")
	s.has("configmaps", "{.items[?(@.data.v)].metadata.name}", "orphaned stays")
}

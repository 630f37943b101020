package apply_test

import (
	"strings"
	"testing"
	"time"

	"github.com/wheelwright-ocm/wheelwright/pkg/apply"
	"github.com/wheelwright-ocm/wheelwright/pkg/health"
)

const (
	names = "{.items[*].metadata.name}"
	ours  = "configmaps -l wheelwright.dev/managed"
	image = "{.spec.template.spec.containers[0].image}"
	uid   = "{.metadata.uid}"
)

func TestASetIsInstalledUpgradedPrunedAndRemovedAcrossRestarts(t *testing.T) {
	r := newRig(t, "lifecycle")
	secret := func(data string) string {
		return `{apiVersion: v1, kind: Secret, metadata: {name: s, labels: null, creationTimestamp: null}, stringData: {` + data + `}}`
	}
	r.ready(first, r.set(configMap("old", "a: b"), secret("a: b, c: d"), deployment("image: v1")))
	r.restart()
	upgrade := r.set(configMap("new", "a: b"), secret("a: b"), deployment("image: v2"))
	if got := r.applyUntil(first, upgrade, func(apply.Outcome) bool { return true }).Health(); got.State != health.Progressing || !got.Serving {
		t.Errorf("right after the upgrade: got %+v, want it progressing while the old pods serve", got)
	}
	r.ready(first, upgrade)
	r.shows(ours, names, "new")
	r.shows("secret/s", "{.data}", `{"a":"Yg=="}`)

	r.writesNothingIn(func() {
		r.ready(first, upgrade)
		r.restart()
		r.ready(first, upgrade)
	})
	r.restart()
	r.removeUntil(first, "")
	r.shows("namespace/NAME", uid, "")
	r.shows("secrets -n NAME-state", names, "")
}

func TestEachKindOfWorkloadFailsAndRecoversByItsNewestPods(t *testing.T) {
	for kind, more := range map[string]string{"Deployment": "", "DaemonSet": "", "StatefulSet": "podManagementPolicy: Parallel, serviceName: s,"} {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t, strings.ToLower(kind))
			workload := func(image string) apply.Set {
				return r.set(`{apiVersion: apps/v1, kind: ` + kind + `, metadata: {name: w}, spec: {` + more + ` selector: {matchLabels: {app: w}},
  template: {metadata: {labels: {app: w}}, spec: {containers: [{name: c, image: ` + image + `}]}}}}`)
			}
			r.fails(first, workload("broken"), "CrashLoopBackOff")
			r.applyUntil(first, workload("v2"), func(o apply.Outcome) bool {
				if o.Health().State == health.Failed {
					t.Fatalf("the old pods failed the new release: %s", o.Health().Message)
				}
				// A StatefulSet never replaces a pod that is not ready.
				return o.Health().State == health.Ready || kind == "StatefulSet" && o.Results[0].Live.GetGeneration() == observed(o)
			})
		})
	}
}

func observed(o apply.Outcome) int64 {
	status, _ := o.Results[0].Live.Object["status"].(map[string]any)
	generation, _ := status["observedGeneration"].(int64)
	return generation
}

func TestAnErrorNamesItsObjectAndChangesAndPrunesNothingAfterIt(t *testing.T) {
	r := newRig(t, "errors")
	r.ready(first, r.set(configMap("old", ""), deployment("image: v1"), configMap("last", "v: one")))
	const password = "hunter2-hunter2"
	for _, tc := range []struct{ manifest, want string }{
		{strings.ReplaceAll(deployment("image: v2"), "app: agent", "app: other"), "Deployment NAME/agent: spec.selector: the field is immutable"},
		{deployment("image: v2, colour: red"), "colour: field not declared in schema"},
		{deployment("image: v2, resources: {limits: {memory: plenty}}"), "quantities must match"},
		{`{apiVersion: example.com/v1, kind: Gadget, metadata: {name: g}}`, "Gadget g: the cluster does not serve this kind in example.com/v1"},
		{configMap("last", ""), "ConfigMap NAME/last: it is listed twice"},
		{`{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: NAME-absent}}`, `namespaces "NAME-absent" not found`},
		{`{apiVersion: v1, kind: Secret, metadata: {name: t}, data: {p: [` + password + `]}}`, "Secret NAME/t: the API server answered 500"},
		{`{apiVersion: v1, kind: Secret, metadata: {name: t}, data: {p: "` + password + `!"}}`, "Secret NAME/t: "},
		{`{apiVersion: v1, kind: ConfigMap, metadata: {name: c, labels: {p: "` + password + ` "}}}`, `Invalid value: "*** "`},
	} {
		secret := `{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {p: ` + password + `}}`
		if message := r.refused(first, r.set(secret, tc.manifest, configMap("last", "v: two")), tc.want); strings.Contains(message, password) {
			t.Errorf("a Secret's value is in: %s", message)
		}
	}
	r.shows(ours, "{.items[*].metadata.name},{.items[*].data.v}", "last old,one")
	r.shows("deployment/agent", image, "v1")
}

func TestDriftIsRepairedRecordedHeldAndNotFoughtOver(t *testing.T) {
	r := newRig(t, "drift")
	set := r.set(configMap("c", "a: mine"))
	r.ready(first, set)
	repaired := func() {
		t.Helper()
		r.applyUntil(first, set, func(apply.Outcome) bool {
			return r.kubectl("get configmap/c --ignore-not-found -o jsonpath={.data.a}") == "mine"
		})
	}
	r.kubectl(`patch configmap/c -p {"data":{"a":"theirs","b":"theirs"}}`)
	repaired()
	r.shows("configmap/c", "{.data.b}", "theirs")

	held := set
	held.HoldDrift = true
	r.kubectl("delete configmap/c")
	r.restart()
	r.writesNothingIn(func() { r.applyUntil(first, held, func(apply.Outcome) bool { return true }) })
	repaired()
	r.shows("events", "{.items[*].reason}", "DriftRepaired DriftRepaired")

	for repairs := 1; ; repairs++ {
		r.kubectl(`patch configmap/c -p {"data":{"a":null}}`)
		outcome := r.applyUntil(first, set, func(o apply.Outcome) bool {
			return o.RecheckAfter > 0 || r.kubectl("get configmap/c -o jsonpath={.data.a}") == "mine"
		})
		if outcome.RecheckAfter > 0 {
			break
		} else if repairs > 10 {
			t.Fatal("it never backed off")
		}
	}
	repaired()
}

func TestReplicasAreLeftToAnAutoscalerAndToNobodyElse(t *testing.T) {
	r := newRig(t, "autoscaled")
	replicas := func(want int64) func(apply.Outcome) bool {
		return func(o apply.Outcome) bool {
			live := o.Results[0].Live
			return live.GetGeneration() > 1 && live.Object["spec"].(map[string]any)["replicas"] == want
		}
	}
	r.ready(first, r.set(deployment("image: v1")))
	r.kubectl("scale deployment/agent --replicas=3")
	r.applyUntil(first, r.set(deployment("image: v1")), replicas(2))

	r.admin(`{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: h, namespace: NAME},
  spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: agent}}}`)
	r.kubectl("scale deployment/agent --replicas=3")
	r.writesNothingIn(func() { r.applyUntil(first, r.set(deployment("image: v1")), replicas(3)) })
	r.ready(first, r.set(deployment("image: v2")))
	r.shows("deployment/agent", "{.spec.replicas}"+image, "3v2")
}

func TestAnObjectOfOCMsWorkAgentIsAdoptedWithoutANewGeneration(t *testing.T) {
	for name, command := range map[string]string{"updated": "create", "applied": "apply --server-side"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, name)
			r.admin(`{apiVersion: v1, kind: Namespace, metadata: {name: NAME}}`)
			manifest := deployment("image: v1, env: [{name: OLD, value: x}]")
			create := cluster.Kubectl(t.Context(), strings.Fields("-n "+name+" "+command+" --field-manager=work-agent -f -")...)
			create.Stdin = strings.NewReader("---\n" + manifest)
			r.must(create.Run())
			r.ready(first, r.set(manifest))
			r.shows("deployment/agent", "{.metadata.generation}", "1")

			r.ready(first, r.set(deployment("image: v1")))
			r.shows("deployment/agent", "{.spec.template.spec.containers[0].env}", "")
			r.removeUntil(first, "")
			r.shows("namespace/NAME", "{.status.phase}", "Active")
		})
	}
}

func TestAJobRunsAgainOnlyWhenItChangesOrIsRetried(t *testing.T) {
	r := newRig(t, "jobs")
	broken := r.set(job("broken", ""))
	ended := func(o apply.Outcome) bool { return !o.Results[0].Running }
	before := r.applyUntil(first, broken, ended).Results[0].Live.GetUID()
	r.writesNothingIn(func() { r.fails(first, broken, "Job NAME/task: failed") })
	broken.Attempt = "again"
	r.applyUntil(first, broken, func(o apply.Outcome) bool { return ended(o) && o.Results[0].Live.GetUID() != before })

	good := r.set(job("v1", ""))
	r.ready(first, good)
	good.Attempt = "and again"
	r.writesNothingIn(func() { r.ready(first, good) })
	r.refused(first, r.set(job("v2", "parallelism: -1")), "parallelism")
	r.shows("job/task", image, "v1")
}

func TestAJobThatItsTTLRemovedUnseenKeepsItsResultAndDoesNotRunAgain(t *testing.T) {
	for image, want := range map[string]health.State{"v1": health.Ready, "broken": health.Failed} {
		t.Run(image, func(t *testing.T) {
			r := newRig(t, "ttl-"+image)
			set := r.set(job(image, "ttlSecondsAfterFinished: 0"))
			r.applyUntil(first, set, func(apply.Outcome) bool { return true })
			r.kubectl("wait --for=delete job/task --timeout=" + patience.String())
			for range 2 {
				r.restart()
				result := r.applyUntil(first, set, func(apply.Outcome) bool { return true }).Results[0]
				if result.Live != nil || result.Health.State != want || strings.Contains(result.Health.Message, "not known") {
					t.Fatalf("got %+v, want no Job and the state %v", result, want)
				}
			}
		})
	}
}

func TestUpdateStrategiesAreHonoured(t *testing.T) {
	r := newRig(t, "strategies")
	set := func(value string) apply.Set {
		data := "a: " + value + ", b: " + value + ", c: " + value
		return r.with(r.set(configMap("once", data), configMap("read", data), configMap("some", data), configMap("stop", data)), `
manifestConfigs:
- {resourceIdentifier: {resource: configmaps, namespace: NAME, name: once}, updateStrategy: {type: CreateOnly}}
- {resourceIdentifier: {resource: configmaps, namespace: "*", name: "rea*"}, updateStrategy: {type: ReadOnly}}
- resourceIdentifier: {resource: configmaps, namespace: NAME, name: some}
  updateStrategy:
    type: ServerSideApply
    serverSideApply:
      fieldManager: work-agent-test
      ignoreFields: [{condition: OnSpokePresent, jsonPaths: [.data.a]}, {condition: OnSpokeChange, jqPathExpressions: [.data.b]}]
- resourceIdentifier: {resource: configmaps, namespace: NAME, name: stop}
  conditionRules:
  - {condition: Complete, type: CEL, celExpressions: ["object.data.a == 'two'"]}
  - {condition: Ready, type: CEL, celExpressions: ["has(object.data.go)"], message: no go}`)
	}
	const values = "{.items[*].data.a},{.items[*].data.b},{.items[*].data.c}"
	waitsFor := func(message string) func(apply.Outcome) bool {
		return func(o apply.Outcome) bool { return strings.Contains(o.Health().Message, r.expand(message)) }
	}
	r.applyUntil(first, set("one"), waitsFor("ConfigMap NAME/read: not found"))
	r.admin(`{apiVersion: v1, kind: ConfigMap, metadata: {name: read, namespace: NAME}}`)
	r.applyUntil(first, set("one"), waitsFor("ConfigMap NAME/stop: no go"))
	r.kubectl(`patch configmap/stop -p {"data":{"go":"yes"}}`)
	r.ready(first, set("one"))
	r.ready(first, set("two"))
	r.ready(first, set("three"))
	r.shows(ours, values, "one one two,one three two,one three two")

	r.kubectl(`patch configmap/some -p {"data":{"a":"theirs","b":"theirs"}}`)
	r.restart()
	r.writesNothingIn(func() { r.ready(first, set("three")) })
	r.refused(first, set("four"), "ConfigMap NAME/some", "conflict", ".data.b")
	forced := set("four")
	forced.ManifestConfigs[2].UpdateStrategy.ServerSideApply.Force = true
	r.ready(first, forced)
	r.shows("configmap/some", "{.data}", `{"a":"theirs","b":"four","c":"four"}`)

	r.ready(first, r.set())
	r.shows("configmap/read configmap/once", names, "read")
}

func TestAnExecutorCanApplyOnlyWhatItMay(t *testing.T) {
	r := newRig(t, "executor")
	r.admin(`---
{apiVersion: v1, kind: Namespace, metadata: {name: NAME}}
---
{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: NAME}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r, namespace: NAME}, rules: [{apiGroups: [""], resources: [configmaps], verbs: ["*"]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: r, namespace: NAME},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: r}, subjects: [{kind: ServiceAccount, name: limited, namespace: NAME}]}`)
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if cluster.Kubectl(t.Context(), "-n", r.name, "auth", "can-i", "get", "configmaps", "--as=system:serviceaccount:executor:limited").Run() == nil {
			break
		}
	}
	set := r.with(r.set(configMap("c", ""), `{apiVersion: v1, kind: Secret, metadata: {name: s}}`),
		`executor: {subject: {type: ServiceAccount, serviceAccount: {namespace: NAME, name: limited}}}`)
	r.refused(first, set, "Secret NAME/s", `"system:serviceaccount:NAME:limited" cannot`)
	r.shows(ours, names, "c")
	r.removeUntil(first, "")
	r.shows("secret/s configmap/c", names, "s")
}

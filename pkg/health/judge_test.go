package health

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// live makes the object monitoring/agent at generation 2, from "apiVersion kind" and its other fields in YAML.
func live(t *testing.T, kind, fields string) *unstructured.Unstructured {
	t.Helper()
	apiVersion, kind, _ := strings.Cut(kind, " ")
	obj := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{apiVersion: "+apiVersion+", kind: "+kind+", "+strings.ReplaceAll(fields, "\t", " ")+"}"), obj); err != nil {
		t.Fatal(err)
	}
	obj.SetNamespace("monitoring")
	obj.SetName("agent")
	obj.SetGeneration(2)
	return obj
}

// podsWith makes a pod of the revision "new" for each status.
func podsWith(t *testing.T, statuses ...string) []*corev1.Pod {
	t.Helper()
	var pods []*corev1.Pod
	for _, status := range statuses {
		pod := &corev1.Pod{}
		source := "{metadata: {labels: {pod-template-hash: new}}, status: {" + strings.ReplaceAll(status, "\t", " ") + "}}"
		if err := yaml.UnmarshalStrict([]byte(source), pod); err != nil {
			t.Fatal(err)
		}
		pods = append(pods, pod)
	}
	return pods
}

func waiting(reason string) string {
	return "containerStatuses: [{state: {waiting: {reason: " + reason + "}}}]"
}

const (
	deploymentKind = "apps/v1 Deployment"
	readyPod       = "conditions: [{type: Ready, status: 'True'}]"
	available      = "conditions: [{type: Available, status: 'True'}]"
	// midRollout has two old pods that are ready and a new one that is not.
	midRollout = "spec: {replicas: 2}, status: {observedGeneration: 2, replicas: 3, updatedReplicas: 1, readyReplicas: 2, availableReplicas: 2, "
)

func deadline(revision string) string {
	return `conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded, message: 'ReplicaSet "agent-` + revision + `" has timed out progressing.'}]`
}

// Most of these objects are no more than the skeleton that a klusterlet's feedback gives.
func TestJudge(t *testing.T) {
	for name, test := range map[string]struct {
		kind, fields string
		pods         []string
		want         Verdict
	}{
		"a Deployment that has rolled out": {deploymentKind,
			"status: {observedGeneration: 2, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, " + available + "}", nil, healthy},
		"a Deployment scaled to nothing": {deploymentKind, "spec: {replicas: 0}, status: {observedGeneration: 2, " + available + "}", nil, healthy},
		"a new Deployment":               {deploymentKind, "", nil, Verdict{Progressing, false, notObserved}},
		"the last generation's success does not count": {deploymentKind,
			"status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, " + available + "}", nil,
			Verdict{Progressing, true, notObserved}},
		"nor does its failure": {deploymentKind, "status: {observedGeneration: 1, " + deadline("new") + "}", []string{waiting("CrashLoopBackOff")},
			Verdict{Progressing, false, notObserved}},
		"old pods serve but are not counted": {deploymentKind, midRollout + available + "}", nil, Verdict{Progressing, true, "0/2 ready"}},
		"the new pods are counted":           {deploymentKind, midRollout + "}", []string{readyPod, ""}, Verdict{Progressing, true, "1/2 ready"}},
		"old pods that linger": {deploymentKind, midRollout + "}", []string{readyPod, readyPod},
			Verdict{Progressing, true, "2/2 ready, finishing its rollout"}},
		"a missed deadline":           {deploymentKind, midRollout + deadline("new") + "}", []string{""}, Verdict{Failed, true, "0/2 ready, ProgressDeadlineExceeded"}},
		"the same without pods":       {deploymentKind, midRollout + deadline("new") + "}", nil, Verdict{Failed, true, "0/2 ready, ProgressDeadlineExceeded"}},
		"another revision's deadline": {deploymentKind, midRollout + deadline("old") + "}", []string{readyPod}, Verdict{Progressing, true, "1/2 ready"}},
		"a deadline adds nothing to a crash": {deploymentKind, midRollout + deadline("new") + "}", []string{waiting("CrashLoopBackOff")},
			Verdict{Failed, true, "0/2 ready, CrashLoopBackOff"}},
		"pods that a quota refuses": {deploymentKind, midRollout + `conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate,
			message: 'pods "agent-new-x7" is forbidden: exceeded quota: small, requested: pods=1, used: pods=2'}]}`, nil,
			Verdict{Progressing, true, "0/2 ready, FailedCreate: exceeded quota: small"}},
		"a paused Deployment whose pods work": {deploymentKind, "spec: {paused: true}, status: {observedGeneration: 2, replicas: 1, readyReplicas: 1}", nil, healthy},
		"a paused Deployment whose pods do not": {deploymentKind,
			"status: {observedGeneration: 2, replicas: 1, conditions: [{type: Progressing, reason: DeploymentPaused}]}", nil, Verdict{Progressing, false, "0/1 ready"}},

		"a StatefulSet that has rolled out": {"apps/v1 StatefulSet",
			"status: {observedGeneration: 2, replicas: 1, readyReplicas: 1, currentReplicas: 1, updatedReplicas: 1, currentRevision: b, updateRevision: b}", nil, healthy},
		"a StatefulSet on its old revision": {"apps/v1 StatefulSet",
			"status: {observedGeneration: 2, replicas: 1, readyReplicas: 1, currentReplicas: 1, currentRevision: a, updateRevision: b}", nil, Verdict{Progressing, true, "0/1 ready"}},
		"an OnDelete StatefulSet needs ready pods": {"apps/v1 StatefulSet",
			"spec: {updateStrategy: {type: OnDelete}}, status: {observedGeneration: 2, replicas: 1}", nil, Verdict{Progressing, false, "0/1 ready"}},
		"an OnDelete DaemonSet does not need new ones": {"apps/v1 DaemonSet",
			"spec: {updateStrategy: {type: OnDelete}}, status: {observedGeneration: 2, desiredNumberScheduled: 3, currentNumberScheduled: 3, numberReady: 3}", nil, healthy},
		"a DaemonSet part of the way": {"apps/v1 DaemonSet",
			"status: {observedGeneration: 2, desiredNumberScheduled: 3, currentNumberScheduled: 3, updatedNumberScheduled: 2, numberReady: 2}", nil,
			Verdict{Progressing, true, "1/3 ready"}},
		"a DaemonSet with no nodes": {"apps/v1 DaemonSet", "status: {observedGeneration: 2, desiredNumberScheduled: 0}", nil, healthy},

		"a running Job":       {"batch/v1 Job", "status: {active: 1, startTime: '2026-01-01T00:00:00Z'}", nil, Verdict{Progressing, true, "not complete"}},
		"a complete Job":      {"batch/v1 Job", "status: {conditions: [{type: Complete, status: 'True'}]}", nil, healthy},
		"a suspended Job":     {"batch/v1 Job", "spec: {suspend: true}", nil, healthy},
		"a Job with no image": {"batch/v1 Job", "", []string{waiting("ImagePullBackOff")}, Verdict{Failed, true, "not complete, ImagePullBackOff"}},
		"a failed Job": {"batch/v1 Job", "status: {conditions: [{type: Failed, status: 'True', reason: BackoffLimitExceeded}]}", nil,
			Verdict{Failed, true, "failed, BackoffLimitExceeded"}},
		"a new Pod":       {"v1 Pod", "", nil, Verdict{Progressing, false, "not ready"}},
		"a ready Pod":     {"v1 Pod", "status: {" + readyPod + "}", nil, healthy},
		"a succeeded Pod": {"v1 Pod", "status: {phase: Succeeded}", nil, healthy},
		"a failed Pod":    {"v1 Pod", "status: {phase: Failed, reason: Evicted}", nil, Verdict{Failed, false, "failed, Evicted"}},
		"a crashing Pod":  {"v1 Pod", "status: {" + waiting("CrashLoopBackOff") + "}", nil, Verdict{Failed, false, "not ready, CrashLoopBackOff"}},

		"an unbound claim":                 {"v1 PersistentVolumeClaim", "status: {phase: Pending}", nil, healthy},
		"a lost claim":                     {"v1 PersistentVolumeClaim", "status: {phase: Lost}", nil, Verdict{Failed, true, "its volume is lost"}},
		"a load balancer with no address":  {"v1 Service", "spec: {type: LoadBalancer}", nil, healthy},
		"an object with no status":         {"v1 ConfigMap", "", nil, healthy},
		"an object that is being deleted":  {"v1 ConfigMap", "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}", nil, Verdict{Progressing, true, "being deleted"}},
		"an established CRD":               {"apiextensions.k8s.io/v1 CustomResourceDefinition", "status: {conditions: [{type: Established, status: 'True'}]}", nil, healthy},
		"a new CRD":                        {"apiextensions.k8s.io/v1 CustomResourceDefinition", "", nil, Verdict{Progressing, true, "Installing: Install in progress"}},
		"a custom kind with a known name":  {"example.com/v1 Deployment", "", nil, healthy},
		"a status of another shape":        {"example.com/v1 Widget", "status: {observedGeneration: abc, conditions: {a: b}}", nil, healthy},
		"a status of the last generation":  {"example.com/v1 Widget", "status: {observedGeneration: 1}", nil, Verdict{Progressing, true, notObserved}},
		"a Ready of the last generation":   {"example.com/v1 Widget", "status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}", nil, Verdict{Progressing, true, notObserved}},
		"a Stalled of the last generation": {"example.com/v1 Widget", "status: {conditions: [{type: Stalled, status: 'True', observedGeneration: 1}]}", nil, Verdict{Progressing, true, notObserved}},
		"a resource that is not Ready": {"example.com/v1 Widget", "status: {conditions: [{type: Ready, status: 'False', reason: Issuing}]}", nil,
			Verdict{Progressing, true, "Issuing"}},
		"Stalled outranks Reconciling": {"example.com/v1 Widget",
			"status: {conditions: [{type: Reconciling, status: 'True'}, {type: Stalled, status: 'True', reason: BadSpec, message: no such issuer}]}", nil,
			Verdict{Failed, true, "BadSpec: no such issuer"}},
	} {
		t.Run(name, func(t *testing.T) {
			obj := live(t, test.kind, test.fields)
			if test.want.State != Ready {
				test.want.Message = obj.GetKind() + " monitoring/agent: " + test.want.Message
			}
			if diff := cmp.Diff(test.want, Judge(obj, podsWith(t, test.pods...))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestPodsGiveTheCause(t *testing.T) {
	const (
		crash   = "{terminated: {exitCode: 1, startedAt: '2026-01-01T00:00:00Z', finishedAt: '2026-01-01T00:00:05Z'}}"
		retry   = "containerStatuses: [{restartCount: 4, lastState: " + crash + ", state: {running: {startedAt: '2026-01-01T00:01:00Z'}}}]"
		refused = "CreateContainerConfigError, message: "
	)
	for name, test := range map[string]struct {
		pods  []string
		state State
		cause string
	}{
		"a crash loop":                   {[]string{waiting("CrashLoopBackOff, message: back-off 40s")}, Failed, "CrashLoopBackOff"},
		"the same during its next try":   {[]string{retry}, Failed, "CrashLoopBackOff"},
		"the same when that try ends":    {[]string{"containerStatuses: [{restartCount: 4, state: " + crash + "}]"}, Failed, "CrashLoopBackOff"},
		"the same in an init container":  {[]string{"initC" + waiting("CrashLoopBackOff")[1:]}, Failed, "CrashLoopBackOff"},
		"one crash is no loop":           {[]string{strings.Replace(retry, "restartCount: 4", "restartCount: 1", 1)}, Progressing, ""},
		"nor are crashes days apart":     {[]string{strings.Replace(retry, "startedAt: '2026", "startedAt: '2025", 1)}, Progressing, ""},
		"nor crashes that it got over":   {[]string{retry + ", conditions: [{type: Ready, status: 'False', lastTransitionTime: '2026-02-01T00:00:00Z'}]"}, Progressing, ""},
		"an image that cannot be pulled": {[]string{waiting("ImagePullBackOff")}, Failed, "ImagePullBackOff"},
		"the same during its next pull":  {[]string{waiting("ErrImagePull")}, Failed, "ImagePullBackOff"},
		"an invalid image":               {[]string{waiting("InvalidImageName")}, Failed, "InvalidImageName"},
		"a Secret that may yet come":     {[]string{waiting(refused + `'secret "token" not found'`)}, Progressing, `secret "token" not found`},
		"a config that cannot work":      {[]string{waiting(refused + "container has runAsNonRoot and image will run as root")}, Failed, "CreateContainerConfigError"},
		"an ordinary start":              {[]string{waiting("ContainerCreating")}, Progressing, ""},
		"no node":                        {[]string{"conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]"}, Progressing, "Unschedulable"},
		"an evicted pod":                 {[]string{"phase: Failed, " + waiting("CrashLoopBackOff")}, Progressing, ""},
		"the worst of several":           {[]string{waiting("CreateContainerError"), waiting("InvalidImageName"), waiting("ErrImagePull")}, Failed, "ImagePullBackOff"},
	} {
		t.Run(name, func(t *testing.T) {
			want := Verdict{test.state, true, strings.TrimSuffix("Deployment monitoring/agent: 0/2 ready, "+test.cause, ", ")}
			pods := podsWith(t, test.pods...)
			for range 2 {
				if diff := cmp.Diff(want, Judge(live(t, deploymentKind, midRollout+"}"), pods)); diff != "" {
					t.Error(diff)
				}
				slices.Reverse(pods)
			}
		})
	}
}

func TestWorst(t *testing.T) {
	gone, broken := Missing("ClusterRole", "", "a"), Verdict{Failed, true, "broken"}
	for name, test := range map[string]struct {
		verdicts []Verdict
		want     Verdict
	}{
		"nothing is healthy":              {nil, healthy},
		"one fault is given as it is":     {[]Verdict{healthy, gone}, Verdict{Progressing, true, "ClusterRole a: not found"}},
		"the first of the worst leads":    {[]Verdict{gone, broken, healthy, {Failed, true, "too"}}, Verdict{Failed, true, "broken, and 2 more"}},
		"a missing workload cannot serve": {[]Verdict{Missing("Deployment", "ns", "a"), healthy}, Verdict{Progressing, false, "Deployment ns/a: not found"}},
	} {
		if diff := cmp.Diff(test.want, Worst(test.verdicts...)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

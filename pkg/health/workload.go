package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// replicaFields names, for each kind that keeps pods running, the status fields that count them.
var replicaFields = map[string]struct{ total, updated, ready string }{
	"Deployment":  {"replicas", "updatedReplicas", "readyReplicas"},
	"StatefulSet": {"replicas", "updatedReplicas", "readyReplicas"},
	"ReplicaSet":  {"replicas", "replicas", "readyReplicas"},
	"DaemonSet":   {"currentNumberScheduled", "updatedNumberScheduled", "numberReady"},
}

// replicas counts a workload's pods. Only updated is limited to the newest revision.
type replicas struct{ wanted, total, updated, ready int64 }

func replicasOf(obj *unstructured.Unstructured) replicas {
	fields := replicaFields[obj.GetKind()]
	r := replicas{
		wanted:  1,
		total:   number(obj.Object, "status", fields.total),
		updated: number(obj.Object, "status", fields.updated),
		ready:   number(obj.Object, "status", fields.ready),
	}
	for _, path := range [][]string{{"spec", "replicas"}, {"status", "desiredNumberScheduled"}} {
		if wanted, found, _ := unstructured.NestedInt64(obj.Object, path...); found {
			r.wanted = wanted
		}
	}
	return r
}

// readyOfNewest counts the ready pods of the newest revision. Without the pods it takes the old ones to be ready.
func (r replicas) readyOfNewest(pods []*corev1.Pod) int64 {
	ready := r.ready - (r.total - r.updated)
	if pods != nil {
		ready = 0
		for _, pod := range pods {
			if pod.DeletionTimestamp == nil && podReady(pod) {
				ready++
			}
		}
	}
	return max(0, min(ready, r.wanted))
}

func judgeWorkload(obj *unstructured.Unstructured, pods []*corev1.Pod) Verdict {
	r, conditions := replicasOf(obj), conditionsOf(obj)
	v := Verdict{State: Progressing, Serving: r.wanted == 0 || r.ready > 0}
	// Until then the status and the pods are the last release's, and its failure must not count against its fix.
	if number(obj.Object, "status", "observedGeneration") < max(1, obj.GetGeneration()) {
		v.Message = notObserved
		return v
	}

	ready, cause := r.readyOfNewest(pods), worstCause(pods)
	paused := flag(obj.Object, "spec", "paused") || conditions["Progressing"].reason == "DeploymentPaused"
	var done bool
	switch {
	case paused:
		// Neither this nor the next brings up the newest revision by itself, so each is judged by the pods that it has.
		ready, r.wanted = r.ready, r.total
		done = ready >= r.wanted
	case text(obj.Object, "spec", "updateStrategy", "type") == string(appsv1.OnDeleteStatefulSetStrategyType):
		ready = r.ready
		done = ready >= r.wanted
	default:
		state, _ := compute(obj)
		done = state == Ready
	}
	if done && cause.state != Failed {
		return healthy
	}

	if cause.state != Failed && timedOut(conditions["Progressing"], pods) {
		cause.state, cause.text = Failed, sentence(", ", cause.text, "ProgressDeadlineExceeded")
	}
	if failure := conditions["ReplicaFailure"]; failure.isTrue() {
		cause.text = sentence(", ", cause.text, sentence(": ", failure.reason, refusal(failure.message)))
	}
	if ready >= r.wanted {
		cause.text = cmp.Or(cause.text, "finishing its rollout")
	}
	v.State = max(Progressing, cause.state)
	v.Message = sentence(", ", fmt.Sprintf("%d/%d ready", ready, r.wanted), cause.text)
	return v
}

// timedOut says whether a Deployment's newest revision has missed its deadline. After a return to an earlier revision
// the controller reports the new generation while its condition still names the ReplicaSet that was given up.
func timedOut(progressing condition, pods []*corev1.Pod) bool {
	if progressing.reason != "ProgressDeadlineExceeded" {
		return false
	}
	return !strings.HasPrefix(progressing.message, "ReplicaSet ") || !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
		return !strings.Contains(progressing.message, pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]+`"`)
	})
}

// refusal takes from the API server's refusal of a pod the part that stays the same: no pod name, no quota usage.
func refusal(message string) string {
	_, why, _ := strings.Cut(message, " is forbidden: ")
	why, _, _ = strings.Cut(why, ", requested: ")
	return why
}

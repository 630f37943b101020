package health

import (
	"cmp"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const notObserved = "waiting for its controller to see the change"

// Judge gives the health of the newest generation of one live object. Pods, when not nil, are the object's own pods of
// its newest revision: they give a failure its cause, and tell of it long before a deadline would.
//
// The object may be a skeleton with only its kind and name, metadata.generation, spec.replicas, and the scalar fields
// and conditions of its status. A StatefulSet or DaemonSet that does not replace all its pods by itself also needs its
// spec.updateStrategy.
func Judge(obj *unstructured.Unstructured, pods []*corev1.Pod) Verdict {
	var v Verdict
	switch obj.GroupVersionKind().GroupKind().String() {
	case "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "ReplicaSet.apps":
		v = judgeWorkload(obj, pods)
	case "Job.batch":
		v = judgeJob(obj, pods)
	case "Pod":
		v = judgePod(obj)
	case "PersistentVolumeClaim":
		v = judgeClaim(obj)
	case "Service":
		// A load balancer's address is the cluster's to give, and many clusters have none.
		v = healthy
	default:
		v = judgeByConditions(obj)
	}
	if obj.GetDeletionTimestamp() != nil {
		v.State, v.Message = Progressing, "being deleted"
	}
	return v.about(obj.GetKind(), obj.GetNamespace(), obj.GetName())
}

// judgeJob is ready only on success, where kstatus is content with a Job that has started.
func judgeJob(job *unstructured.Unstructured, pods []*corev1.Pod) Verdict {
	conditions := conditionsOf(job)
	if conditions["Complete"].isTrue() {
		return healthy
	}
	// FailureTarget comes first, while the Job's last pods stop.
	for _, failure := range []condition{conditions["Failed"], conditions["FailureTarget"]} {
		if failure.isTrue() {
			return Verdict{State: Failed, Serving: true, Message: sentence(", ", "failed", failure.reason)}
		}
	}
	if flag(job.Object, "spec", "suspend") || conditions["Suspended"].isTrue() {
		return healthy
	}
	cause := worstCause(pods)
	return Verdict{State: max(Progressing, cause.state), Serving: true, Message: sentence(", ", "not complete", cause.text)}
}

// judgeClaim does not wait for a claim to be bound. One of a WaitForFirstConsumer class is bound only once a pod uses
// it, which the claim alone does not show, and a pod that uses an unbound claim holds up its own workload.
func judgeClaim(claim *unstructured.Unstructured) Verdict {
	if text(claim.Object, "status", "phase") == string(corev1.ClaimLost) {
		return Verdict{State: Failed, Serving: true, Message: "its volume is lost"}
	}
	return healthy
}

// judgeByConditions hands kstatus only the fields that it reads of such kinds, and only where they have the usual
// types. It gives up on a status of another shape, and that would hold an addon for ever.
func judgeByConditions(obj *unstructured.Unstructured) Verdict {
	conditions := conditionsOf(obj)
	stale := func(observed int64) bool { return observed != 0 && observed < obj.GetGeneration() }
	if stalled := conditions["Stalled"]; stalled.isTrue() && stale(stalled.observedGeneration) ||
		stale(conditions["Ready"].observedGeneration) || stale(number(obj.Object, "status", "observedGeneration")) {
		return Verdict{State: Progressing, Serving: true, Message: notObserved}
	}
	var list []any
	for _, name := range []string{"Stalled", "Reconciling", "Ready", "NamesAccepted", "Established"} {
		if c, found := conditions[name]; found {
			list = append(list, map[string]any{"type": name, "status": c.status, "reason": c.reason, "message": c.message})
		}
	}
	view := &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"conditions": list}}}
	view.SetGroupVersionKind(obj.GroupVersionKind())
	state, cause := compute(view)
	return Verdict{State: state, Serving: true, Message: cause}
}

// compute gives kstatus's answer in our terms.
func compute(obj *unstructured.Unstructured) (State, string) {
	result, err := kstatus.Compute(obj)
	if err != nil {
		return Progressing, "its status cannot be read"
	}
	if result.Status == kstatus.CurrentStatus {
		return Ready, ""
	}
	cause := result.Message
	if len(result.Conditions) > 0 {
		cause = sentence(": ", result.Conditions[0].Reason, cause)
	}
	if result.Status == kstatus.FailedStatus {
		return Failed, cmp.Or(cause, "stalled")
	}
	return Progressing, cmp.Or(cause, "not ready")
}

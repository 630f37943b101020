package health

import (
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	crashLoop = "CrashLoopBackOff"
	// steadyRun is how long a container must run for the kubelet to forget its earlier crashes.
	steadyRun = 10 * time.Minute
)

// passingWait matches the kubelet's messages about a Secret or ConfigMap that registration or an operator may yet write.
var passingWait = regexp.MustCompile(`^((secret|configmap) ".*" not found|couldn't find key |failed to sync \w+ cache)`)

// cause is why a pod is not ready. It is zero when the pod shows none.
type cause struct {
	state State
	text  string
}

// worse picks by state and then by text, so that the order of pods and containers does not change a message.
func worse(a, b cause) cause {
	if b.state > a.state || b.state == a.state && b.text < a.text {
		return b
	}
	return a
}

func judgePod(obj *unstructured.Unstructured) Verdict {
	var pod corev1.Pod
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(field[map[string]any](obj.Object, "status"), &pod.Status); err != nil {
		return Verdict{State: Progressing, Message: "its status cannot be read"}
	}
	switch {
	case pod.Status.Phase == corev1.PodFailed:
		return Verdict{State: Failed, Message: sentence(", ", "failed", pod.Status.Reason)}
	case pod.Status.Phase == corev1.PodSucceeded, podReady(&pod):
		return healthy
	}
	cause := worstCause([]*corev1.Pod{&pod})
	return Verdict{State: max(Progressing, cause.state), Message: sentence(", ", "not ready", cause.text)}
}

func worstCause(pods []*corev1.Pod) cause {
	var worst cause
	for _, pod := range pods {
		// What becomes of a pod that has ended, or is ending, is for its controller to say.
		if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded {
			continue
		}
		if scheduled := podCondition(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse && scheduled.Reason != "" {
			worst = worse(worst, cause{Progressing, scheduled.Reason})
		}
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			worst = worse(worst, containerCause(pod, container))
		}
	}
	return worst
}

// containerCause gives one answer for all the states that the kubelet cycles through while it retries.
func containerCause(pod *corev1.Pod, container corev1.ContainerStatus) cause {
	var waiting corev1.ContainerStateWaiting
	if container.State.Waiting != nil {
		waiting = *container.State.Waiting
	}
	switch waiting.Reason {
	case crashLoop, "InvalidImageName", "ErrImageNeverPull":
		return cause{Failed, waiting.Reason}
	case "ImagePullBackOff", "ErrImagePull":
		return cause{Failed, "ImagePullBackOff"}
	case "CreateContainerConfigError":
		if passingWait.MatchString(waiting.Message) {
			return cause{Progressing, waiting.Message}
		}
		return cause{Failed, waiting.Reason}
	}
	if betweenBackOffs(pod, container) {
		return cause{Failed, crashLoop}
	}
	if waiting.Reason == "" || waiting.Reason == "ContainerCreating" || waiting.Reason == "PodInitializing" {
		return cause{}
	}
	return cause{Progressing, waiting.Reason}
}

// betweenBackOffs says whether a crash-looping container is having another try. The first back-off comes before the
// second restart.
func betweenBackOffs(pod *corev1.Pod, container corev1.ContainerStatus) bool {
	last := container.LastTerminationState.Terminated
	if ended := container.State.Terminated; ended != nil {
		if ended.ExitCode == 0 {
			return false
		}
		last = ended
	}
	if container.Ready || container.RestartCount < 2 || last == nil || last.FinishedAt.Sub(last.StartedAt.Time) >= steadyRun {
		return false
	}
	// A container that got over its crashes, and lost its readiness since, is not in a loop.
	running := container.State.Running
	return running == nil || !podCondition(pod, corev1.PodReady).LastTransitionTime.After(running.StartedAt.Time)
}

func podReady(pod *corev1.Pod) bool {
	return podCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

func podCondition(pod *corev1.Pod, conditionType corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == conditionType {
			return c
		}
	}
	return corev1.PodCondition{}
}

package kubelet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A container that breaks shows at once the restarts that a real one has after a few minutes.
const restartsPerCrashLoop = 5

// fate is what becomes of a container.
type fate int

const (
	runs fate = iota
	completes
	crashLoops
	fails
	waitsForInit
)

func unschedulableStatus(pod *corev1.Pod, nodes int, now metav1.Time) corev1.PodStatus {
	status := *pod.Status.DeepCopy()
	setCondition(&status, corev1.PodScheduled, false, now, corev1.PodReasonUnschedulable,
		fmt.Sprintf("0/%d nodes are available: none matches the pod's node selector, affinity and tolerations.", nodes))
	return status
}

// runningStatus returns the status of a pod that has a node. Given its own result, it changes nothing.
func runningStatus(pod *corev1.Pod, now metav1.Time) corev1.PodStatus {
	status := *pod.Status.DeepCopy()
	if status.Phase == corev1.PodSucceeded || status.Phase == corev1.PodFailed {
		return status
	}
	inits, mains := fates(pod)
	initialized := !slices.Contains(mains, waitsForInit)
	status.StartTime = cmp.Or(status.StartTime, &now)
	status.InitContainerStatuses = containerStatuses(pod.Spec.InitContainers, inits, status.InitContainerStatuses, now)
	status.ContainerStatuses = containerStatuses(pod.Spec.Containers, mains, status.ContainerStatuses, now)

	ready, reason := false, "ContainersNotReady"
	switch {
	case slices.Contains(inits, fails) || slices.Contains(mains, fails):
		status.Phase, reason = corev1.PodFailed, "PodFailed"
	case !initialized:
		status.Phase = corev1.PodPending
	case slices.Contains(mains, crashLoops):
		status.Phase = corev1.PodRunning
	case slices.Contains(mains, completes):
		status.Phase, reason = corev1.PodSucceeded, "PodCompleted"
	default:
		status.Phase, ready = corev1.PodRunning, true
	}
	setCondition(&status, corev1.PodScheduled, true, now, "", "")
	setCondition(&status, corev1.PodInitialized, initialized, now, "ContainersNotInitialized", "")
	setCondition(&status, corev1.ContainersReady, ready, now, reason, "")
	setCondition(&status, corev1.PodReady, ready, now, reason, "")
	return status
}

// fates returns what becomes of each init container and each main container.
func fates(pod *corev1.Pod) (inits, mains []fate) {
	whenWhole, whenBroken := runs, crashLoops
	if owner := metav1.GetControllerOf(pod); owner != nil && owner.Kind == "Job" {
		whenWhole = completes
	}
	if pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
		whenBroken = fails
	}
	blocked := false
	decide := func(broken bool, otherwise fate) fate {
		switch {
		case blocked:
			return waitsForInit
		case broken:
			return whenBroken
		default:
			return otherwise
		}
	}
	for _, c := range pod.Spec.InitContainers {
		inits = append(inits, decide(hasBrokenImage(c), completes))
		blocked = blocked || hasBrokenImage(c)
	}
	for _, c := range pod.Spec.Containers {
		mains = append(mains, decide(hasBrokenImage(c) || pod.Annotations[BrokenAnnotation] == "true", whenWhole))
	}
	return inits, mains
}

func hasBrokenImage(c corev1.Container) bool { return strings.Contains(c.Image, "broken") }

func containerStatuses(containers []corev1.Container, fates []fate, before []corev1.ContainerStatus, now metav1.Time) []corev1.ContainerStatus {
	var statuses []corev1.ContainerStatus
	for i, c := range containers {
		status := corev1.ContainerStatus{Name: c.Name}
		if i < len(before) {
			status = before[i]
		}
		status.Image, status.Ready, status.Started = c.Image, fates[i] == runs, new(fates[i] == runs)
		if state := stateFor(fates[i], c.Name, now); reasonOf(state) != reasonOf(status.State) {
			status.State = state
			if fates[i] == crashLoops {
				status.RestartCount += restartsPerCrashLoop
				status.LastTerminationState = stateFor(fails, c.Name, now)
			}
		}
		statuses = append(statuses, status)
	}
	return statuses
}

func stateFor(f fate, container string, now metav1.Time) corev1.ContainerState {
	switch f {
	case completes:
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: now, FinishedAt: now}}
	case fails:
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: 1, StartedAt: now, FinishedAt: now}}
	case crashLoops:
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{
			Reason: "CrashLoopBackOff", Message: "back-off restarting failed container " + container,
		}}
	case waitsForInit:
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "PodInitializing"}}
	default:
		return corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}}
	}
}

func reasonOf(state corev1.ContainerState) string {
	switch {
	case state.Waiting != nil:
		return state.Waiting.Reason
	case state.Terminated != nil:
		return state.Terminated.Reason
	case state.Running != nil:
		return "Running"
	default:
		return ""
	}
}

// setCondition gives the reason and message only to a condition that does not hold.
func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool, now metav1.Time, reason, message string) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now}
	if !holds {
		condition.Status, condition.Reason, condition.Message = corev1.ConditionFalse, reason, message
	}
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		status.Conditions = append(status.Conditions, condition)
		return
	}
	if status.Conditions[i].Status == condition.Status {
		condition.LastTransitionTime = status.Conditions[i].LastTransitionTime
	}
	status.Conditions[i] = condition
}

package apply

import (
	"cmp"
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/health"
)

const revisionAnnotation = "deployment.kubernetes.io/revision"

// judge gives the health of an object, which may be nil, and notes in the inventory if it has ended.
func (p *pass) judge(ctx context.Context, s step, live *unstructured.Unstructured) (health.Verdict, error) {
	if live == nil {
		switch e := s.entry; {
		case !e.Complete && (!e.Ended || !expires(s.object)):
			return health.Missing(s.Kind, s.Namespace, s.Name), nil
		case e.Failure != "":
			return health.Verdict{State: health.Failed, Serving: true, Message: e.Failure}, nil
		default:
			return health.Worst(), nil
		}
	}

	verdict := health.Judge(live, nil)
	if verdict.State != health.Ready {
		pods, err := p.newestPods(ctx, live)
		if err != nil {
			return verdict, fmt.Errorf("finding its pods: %w", err)
		}
		verdict = health.Judge(live, pods)
	}
	if rule, ok := s.rule(health.GateCondition); ok {
		if gate := health.Gate(s.Kind, s.Namespace, s.Name, health.Evaluate(rule, live)); gate.State > verdict.State {
			verdict.State, verdict.Message = gate.State, gate.Message
		}
	}
	if e := s.entry; e.UID == live.GetUID() && e.Hash == s.hash && live.GetDeletionTimestamp() == nil {
		noteEnd(s, live)
	}
	return verdict, nil
}

func noteEnd(s step, live *unstructured.Unstructured) {
	e := s.entry
	if rule, ok := s.rule(workv1.ManifestComplete); ok && health.Evaluate(rule, live).Status == metav1.ConditionTrue {
		e.Complete = true
	}
	finished := workv1.ConditionRule{Type: workv1.WellKnownConditionsType, Condition: workv1.ManifestComplete}
	if !e.Ended && runsOnce(s.Ref) && health.Evaluate(finished, live).Status == metav1.ConditionTrue {
		e.Ended, e.Failure = true, health.Judge(live, nil).Message
	}
}

func runsOnce(ref Ref) bool { return ref.is(jobKind) || ref.is(podKind) }

// expires says whether the cluster deletes the object by itself once it has ended.
func expires(obj *unstructured.Unstructured) bool {
	ttl, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "spec", "ttlSecondsAfterFinished")
	return ttl != nil && obj.GroupVersionKind().GroupKind() == jobKind
}

// recoverEnd finds out from the server's history how a Job ended that its TTL removed before it was read again.
func (p *pass) recoverEnd(ctx context.Context, s step) error {
	since := s.entry.ResourceVersion
	if last := p.seen[s.Ref].live; last != nil {
		since = last.GetResourceVersion()
	}
	history, err := p.dynamic.Resource(s.resource).Namespace(s.Namespace).Watch(ctx, metav1.ListOptions{
		FieldSelector: fields.OneTermEqualSelector("metadata.name", s.Name).String(), ResourceVersion: since, TimeoutSeconds: new(int64(5)),
	})
	if err != nil && !apierrors.IsResourceExpired(err) {
		return err
	}
	if err == nil {
		defer history.Stop()
		for event := range history.ResultChan() {
			if job, ok := event.Object.(*unstructured.Unstructured); ok && event.Type == watch.Deleted && job.GetUID() == s.entry.UID {
				job.SetDeletionTimestamp(nil)
				noteEnd(s, job)
				return nil
			}
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	s.entry.Ended, s.entry.Failure = true, s.String()+": it is gone, and how it ended is not known; a retry runs it again"
	return nil
}

// newestPods returns a workload's own pods of its newest revision, and watches them for as long as it is asked to.
func (p *pass) newestPods(ctx context.Context, workload *unstructured.Unstructured) ([]*corev1.Pod, error) {
	kind := workload.GroupVersionKind().GroupKind()
	observed, _, _ := unstructured.NestedInt64(workload.Object, "status", "observedGeneration")
	if kind != jobKind && (kind.Group != appsv1.GroupName || observed < workload.GetGeneration()) {
		return nil, nil
	}
	selector, err := selectorOf(workload)
	if selector == "" {
		return nil, err
	}
	informer := p.watch(scope{namespace: workload.GetNamespace(), pods: selector})

	var parent metav1.Object = workload
	var label, revision string
	switch kind.Kind {
	case "Deployment":
		if parent, err = p.newestReplicaSet(ctx, workload, selector); parent == nil {
			return nil, err
		}
	case "StatefulSet":
		label, revision = appsv1.StatefulSetRevisionLabel, text(workload, "status", "updateRevision")
	case "DaemonSet":
		label, revision = "pod-template-generation", workload.GetAnnotations()[appsv1.DeprecatedTemplateGeneration]
	}
	var pods []*corev1.Pod
	for _, obj := range informer.GetStore().List() {
		if pod, ok := obj.(*corev1.Pod); ok && metav1.IsControlledBy(pod, parent) && pod.Labels[label] == revision {
			pods = append(pods, pod)
		}
	}
	return pods, nil
}

func (p *pass) newestReplicaSet(ctx context.Context, deployment *unstructured.Unstructured, selector string) (metav1.Object, error) {
	// A Deployment that has no updated pod may have no ReplicaSet for its template yet, and still name the old one.
	if updated, _, _ := unstructured.NestedInt64(deployment.Object, "status", "updatedReplicas"); updated == 0 {
		return nil, nil
	}
	replicaSets := p.metadata.Resource(appsv1.SchemeGroupVersion.WithResource("replicasets")).Namespace(deployment.GetNamespace())
	list, err := replicaSets.List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	for _, rs := range list.Items {
		if metav1.IsControlledBy(&rs, deployment) && rs.Annotations[revisionAnnotation] == deployment.GetAnnotations()[revisionAnnotation] {
			return &rs, nil
		}
	}
	return nil, nil
}

func selectorOf(workload *unstructured.Unstructured) (string, error) {
	field, _, readErr := unstructured.NestedMap(workload.Object, "spec", "selector")
	var typed metav1.LabelSelector
	if err := cmp.Or(readErr, runtime.DefaultUnstructuredConverter.FromUnstructured(field, &typed)); err != nil {
		return "", err
	}
	selector, err := metav1.LabelSelectorAsSelector(&typed)
	if err != nil {
		return "", err
	}
	return selector.String(), nil
}

package work

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apply"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/conditions"
	"github.com/wheelwright-ocm/wheelwright/pkg/health"
	works "github.com/wheelwright-ocm/wheelwright/pkg/work"
)

// Types, reasons and fixed messages are OCM's, because scripts and hubs read them.
const (
	// ruleReasonPrefix marks the conditions that come from condition rules.
	ruleReasonPrefix = "ConditionRule"

	yes, no, unknown = metav1.ConditionTrue, metav1.ConditionFalse, metav1.ConditionUnknown
)

// stamp is what all conditions of one report share.
type stamp struct {
	generation int64
	now        time.Time
}

func (s stamp) set(list *[]metav1.Condition, c metav1.Condition) {
	conditions.Set(list, s.now, c.Type, c.Status, c.Reason, c.Message)
	meta.FindStatusCondition(*list, c.Type).ObservedGeneration = s.generation
}

func condition(conditionType string, status metav1.ConditionStatus, reason, message string) metav1.Condition {
	return metav1.Condition{Type: conditionType, Status: status, Reason: reason, Message: message}
}

func fromRule(c metav1.Condition) bool { return strings.HasPrefix(c.Reason, ruleReasonPrefix) }

// setRules makes these the only conditions that come from rules.
func (s stamp) setRules(list *[]metav1.Condition, ruled []metav1.Condition) {
	*list = slices.DeleteFunc(*list, func(c metav1.Condition) bool { return fromRule(c) && meta.FindStatusCondition(ruled, c.Type) == nil })
	for _, c := range ruled {
		s.set(list, c)
	}
}

// statusOf returns a work's status after an attempt to apply its objects.
func statusOf(work *workv1.ManifestWork, objects []*unstructured.Unstructured, ordinals []int, outcome apply.Outcome, now time.Time) workv1.ManifestWorkStatus {
	status, s := *work.Status.DeepCopy(), stamp{work.Generation, now}
	const failed = "AppliedManifestWorkFailed"
	if outcome.Err != nil && len(outcome.Results) == 0 {
		s.set(&status.Conditions, condition(workv1.WorkApplied, no, failed, "Failed to apply manifest work: "+outcome.Err.Message))
		return status
	}

	before := map[workv1.ManifestResourceMeta]workv1.ManifestCondition{}
	for _, m := range status.ResourceStatus.Manifests {
		m.ResourceMeta.Ordinal = 0
		before[m.ResourceMeta] = m
	}
	frozen := isComplete(work)
	applied := condition(workv1.WorkApplied, yes, "AppliedManifestWorkComplete", "Apply manifest work complete")
	manifests := make([]workv1.ManifestCondition, len(outcome.Results))
	for i, result := range outcome.Results {
		id := workv1.ManifestResourceMeta{
			Group: result.Group, Version: objects[i].GroupVersionKind().Version, Kind: result.Kind,
			Resource: result.Resource.Resource, Namespace: result.Namespace, Name: result.Name,
		}
		m := workv1.ManifestCondition{ResourceMeta: id, Conditions: slices.Clone(before[id].Conditions), StatusFeedbacks: before[id].StatusFeedbacks}
		m.ResourceMeta.Ordinal = int32(ordinals[i]) //nolint:gosec // A set has at most apply.MaxObjects.
		if !frozen {
			s.set(&m.Conditions, appliedCondition(result))
		}
		if !result.Applied && applied.Status == yes {
			applied = condition(workv1.WorkApplied, no, failed, "Failed to apply manifest work: "+obstacle(result))
		}
		s.observe(&m, result)
		manifests[ordinals[i]] = m
	}
	status.ResourceStatus.Manifests = manifests
	if !frozen {
		s.set(&status.Conditions, applied)
	}
	s.set(&status.Conditions, availability(manifests))
	s.setRules(&status.Conditions, sumOfRules(manifests))
	return status
}

func obstacle(result apply.Result) string {
	if result.Err != nil {
		return result.Err.Message
	}
	return result.Health.Message
}

func appliedCondition(result apply.Result) metav1.Condition {
	switch message := obstacle(result); {
	case result.Applied:
		return condition(workv1.ManifestApplied, yes, workv1.AppliedManifestComplete, "Apply manifest complete")
	case strings.HasPrefix(message, result.String()+": ignoreFields: "):
		return condition(workv1.ManifestApplied, no, workv1.AppliedManifestSSAIgnoreFieldError, "Failed to process ignoreFields: "+message)
	default:
		return condition(workv1.ManifestApplied, no, workv1.AppliedManifestFailed, "Failed to apply manifest: "+message)
	}
}

// observe sets all that a manifest's status says of the live object. What was last read of one that is gone stays.
func (s stamp) observe(m *workv1.ManifestCondition, result apply.Result) {
	switch {
	case result.Live != nil:
		s.set(&m.Conditions, condition(workv1.ManifestAvailable, yes, "ResourceAvailable", "Resource is available"))
		values, synced := works.Scrape(result.Config.FeedbackRules, result.Live)
		if !equality.Semantic.DeepEqual(values, m.StatusFeedbacks.Values) {
			// Its transition time says when the values last changed.
			meta.RemoveStatusCondition(&m.Conditions, works.FeedbackSynced)
		}
		m.StatusFeedbacks.Values = values
		s.set(&m.Conditions, synced)
	case result.Resource.Empty():
		s.set(&m.Conditions, condition(workv1.ManifestAvailable, unknown, "IncompleteResourceMeta", "Resource meta is incomplete"))
	case result.Err != nil && result.Err.Passing:
		s.set(&m.Conditions, condition(workv1.ManifestAvailable, unknown, "FetchingResourceFailed", "Failed to fetch resource: "+result.Err.Message))
	default:
		s.set(&m.Conditions, condition(workv1.ManifestAvailable, no, "ResourceNotAvailable", "Resource is not available"))
	}

	var ruled []metav1.Condition
	for _, rule := range result.Config.ConditionRules {
		last := meta.FindStatusCondition(m.Conditions, rule.Condition)
		c := condition(rule.Condition, unknown, workv1.ConditionRuleEvaluated, "Resource is not available")
		if result.Live != nil {
			c = health.Evaluate(rule, result.Live)
		}
		if rule.Condition == workv1.ManifestComplete && c.Status != yes {
			if last != nil && last.Status == yes {
				c = *last
			} else if result.Complete {
				c = condition(rule.Condition, yes, workv1.ConditionRuleEvaluated, cmp.Or(rule.Message, "Manifest is Complete"))
			}
		}
		if c.Type != "" {
			ruled = append(ruled, c)
		}
	}
	s.setRules(&m.Conditions, ruled)
}

func availability(manifests []workv1.ManifestCondition) metav1.Condition {
	counts := map[metav1.ConditionStatus]int{}
	for _, m := range manifests {
		counts[meta.FindStatusCondition(m.Conditions, workv1.ManifestAvailable).Status]++
	}
	switch {
	case counts[no] > 0:
		return condition(workv1.WorkAvailable, no, "ResourcesNotAvailable", fmt.Sprintf("%d of %d resources are not available", counts[no], len(manifests)))
	case counts[unknown] > 0 || len(manifests) == 0:
		return condition(workv1.WorkAvailable, unknown, "ResourcesStatusUnknown", fmt.Sprintf("%d of %d resources have unknown status", counts[unknown], len(manifests)))
	default:
		return condition(workv1.WorkAvailable, yes, "ResourcesAvailable", "All resources are available")
	}
}

// sumOfRules gives the work each condition that a rule gives a manifest. It holds if it holds for all that have it,
// but a work is Progressing as long as any manifest is.
func sumOfRules(manifests []workv1.ManifestCondition) []metav1.Condition {
	byType := map[string][]metav1.Condition{}
	for _, m := range manifests {
		for _, c := range m.Conditions {
			if fromRule(c) {
				byType[c.Type] = append(byType[c.Type], c)
			}
		}
	}
	var sums []metav1.Condition
	for _, conditionType := range slices.Sorted(maps.Keys(byType)) {
		parts, precedence := byType[conditionType], []metav1.ConditionStatus{no, unknown, yes}
		if conditionType == workv1.WorkProgressing {
			slices.Reverse(precedence)
		}
		sum := slices.MinFunc(parts, func(a, b metav1.Condition) int {
			return slices.Index(precedence, a.Status) - slices.Index(precedence, b.Status)
		})
		if len(parts) > 1 {
			sum.Message = fmt.Sprintf("Aggregated from %d manifest conditions", len(parts))
		}
		sums = append(sums, condition(conditionType, sum.Status, "ConditionRulesAggregated", sum.Message))
	}
	return sums
}

// deleting returns the status of a work whose removal is not through.
func deleting(work *workv1.ManifestWork, waitsFor string, now time.Time) workv1.ManifestWorkStatus {
	status := *work.Status.DeepCopy()
	stamp{work.Generation, now}.set(&status.Conditions, condition(workv1.WorkDeleting, yes, "WorkDeleting", "ManifestWork is being deleted: "+waitsFor))
	return status
}

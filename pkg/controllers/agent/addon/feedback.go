package addon

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apply"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/conditions"
	"github.com/wheelwright-ocm/wheelwright/pkg/health"
	"github.com/wheelwright-ocm/wheelwright/pkg/work"
)

// feedbackOf answers a template's feedback and condition rules, for which there is no ManifestWork under direct
// delivery, as in "Deployment monitoring/agent: ReadyReplicas=2, Scaled=True". With no rules, the message is empty.
func feedbackOf(outcome *apply.Outcome) metav1.Condition {
	feedback := metav1.Condition{Status: metav1.ConditionTrue, Reason: work.FeedbackSynced}
	if outcome == nil {
		return feedback
	}
	var objects []string
	for _, result := range outcome.Results {
		if result.Live == nil {
			continue
		}
		var answers []string
		values, synced := work.Scrape(result.Config.FeedbackRules, result.Live)
		for _, value := range values {
			if result.Group == "" && result.Kind == "Secret" {
				value.Value = workv1.FieldValue{}
			}
			answers = append(answers, value.Name+"="+text(value.Value))
		}
		for _, rule := range result.Config.ConditionRules {
			answers = append(answers, rule.Condition+"="+string(health.Evaluate(rule, result.Live).Status))
		}
		if synced.Status != metav1.ConditionTrue {
			feedback.Status, feedback.Reason, answers = synced.Status, synced.Reason, append(answers, synced.Message)
		}
		if len(answers) > 0 {
			objects = append(objects, result.String()+": "+strings.Join(answers, ", "))
		}
	}
	feedback.Message = strings.Join(objects, "; ")
	return feedback
}

func text(value workv1.FieldValue) string {
	switch value.Type {
	case workv1.Integer:
		return fmt.Sprint(*value.Integer)
	case workv1.Boolean:
		return fmt.Sprint(*value.Boolean)
	case workv1.String:
		return fmt.Sprintf("%q", *value.String)
	case workv1.JsonRaw:
		return *value.JsonRaw
	default:
		return "(hidden)"
	}
}

func writeFeedback(next *status, feedback metav1.Condition, now time.Time) {
	if feedback.Message == "" {
		meta.RemoveStatusCondition(&next.Conditions, work.FeedbackSynced)
	} else {
		conditions.Set(&next.Conditions, now, work.FeedbackSynced, feedback.Status, feedback.Reason, feedback.Message)
	}
}

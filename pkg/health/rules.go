package health

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	workv1 "open-cluster-management.io/api/work/v1"
)

// GateCondition is the name of the condition rule that is a health gate.
const GateCondition = "Ready"

// Check refuses a rule that could not be evaluated on any object.
func Check(rule workv1.ConditionRule) error {
	if err := checkShape(rule); err != nil {
		return err
	}
	if rule.Type == workv1.WellKnownConditionsType && rule.Condition != workv1.ManifestComplete {
		return fmt.Errorf("the only well-known condition is %s: give %q the type CEL", workv1.ManifestComplete, rule.Condition)
	}
	for i, expression := range rule.CelExpressions {
		if _, err := predicates.program(expression); err != nil {
			return fmt.Errorf("celExpressions[%d]: %w", i, err)
		}
	}
	if rule.MessageExpression != "" {
		if _, err := messages.program(rule.MessageExpression); err != nil {
			return fmt.Errorf("messageExpression: %w", err)
		}
	}
	return nil
}

func checkShape(rule workv1.ConditionRule) error {
	switch {
	case rule.Type != workv1.CelConditionExpressionsType && rule.Type != workv1.WellKnownConditionsType:
		return fmt.Errorf("the type %q is neither CEL nor WellKnownConditions", rule.Type)
	case rule.Condition == "":
		return errors.New("the rule names no condition")
	case len(rule.CelExpressions) > MaxExpressions:
		return fmt.Errorf("the rule is over the limit of %d expressions", MaxExpressions)
	}
	return nil
}

// Evaluate gives the condition that a rule sets on an object, without a transition time. As in OCM, a well-known
// condition that the object's kind does not have sets nothing: the result then has no type.
func Evaluate(rule workv1.ConditionRule, obj *unstructured.Unstructured) metav1.Condition {
	c := metav1.Condition{Type: rule.Condition, Status: metav1.ConditionFalse, Reason: workv1.ConditionRuleEvaluated}
	if err := checkShape(rule); err != nil {
		c.Status, c.Reason, c.Message = metav1.ConditionUnknown, workv1.ConditionRuleInvalid, err.Error()
		return c
	}

	var holds bool
	var stock string
	var err error
	if rule.Type == workv1.WellKnownConditionsType {
		if holds, stock = wellKnown(rule.Condition, obj); stock == "" {
			return metav1.Condition{}
		}
	} else {
		holds, err = allHold(rule.CelExpressions, obj)
		if stock = "Manifest is not " + rule.Condition; holds {
			stock = "Manifest is " + rule.Condition
		}
	}
	if holds {
		c.Status = metav1.ConditionTrue
	}

	// What an expression computes from a Secret, even its error, may hold the Secret's data.
	secret := obj.GetAPIVersion() == "v1" && obj.GetKind() == "Secret"
	if err != nil {
		c.Reason = workv1.ConditionRuleExpressionError
	} else if rule.MessageExpression != "" && !secret {
		c.Message, err = run[string](messages, rule.MessageExpression, map[string]any{"object": obj.Object, "result": holds})
	}
	if err != nil && secret {
		err = cmp.Or(Check(rule), errors.New("the expression cannot be evaluated on this Secret"))
	}
	if err != nil {
		c.Message = err.Error()
	}
	c.Message = cmp.Or(c.Message, rule.Message, stock)
	return c
}

func allHold(expressions []string, obj *unstructured.Unstructured) (bool, error) {
	for _, expression := range expressions {
		if holds, err := run[bool](predicates, expression, map[string]any{"object": obj.Object}); !holds {
			return false, err
		}
	}
	return true, nil
}

// wellKnown evaluates OCM's built-in conditions, with its messages. The message is empty where it has none.
func wellKnown(name string, obj *unstructured.Unstructured) (holds bool, message string) {
	if name != workv1.ManifestComplete {
		return false, ""
	}
	switch obj.GroupVersionKind().GroupKind().String() {
	case "Job.batch":
		if conditions := conditionsOf(obj); conditions["Complete"].isTrue() || conditions["Failed"].isTrue() {
			return true, "Job is finished"
		}
		return false, "Job is not finished"
	case "Pod":
		phase := cmp.Or(text(obj.Object, "status", "phase"), "Pending")
		return phase == "Succeeded" || phase == "Failed", "Pod is in phase " + phase
	}
	return false, ""
}

// Gate turns the result of an object's rule named Ready into a verdict, which counts in addition to Judge's. The
// condition may come from Evaluate or from a klusterlet, and is zero while the rule has not been evaluated.
func Gate(kind, namespace, name string, ready metav1.Condition) Verdict {
	if ready.Status == metav1.ConditionTrue {
		return healthy
	}
	v := Verdict{State: Progressing, Serving: true, Message: cmp.Or(ready.Message, "waiting for its Ready rule")}
	expressionError := ready.Reason == workv1.ConditionRuleExpressionError
	hopeless := slices.ContainsFunc([]string{compileFault, typeFault, costFault}, func(fault string) bool {
		return strings.Contains(ready.Message, fault)
	})
	if ready.Reason == workv1.ConditionRuleInvalid || expressionError && hopeless {
		v.State, v.Message = Failed, "its Ready rule is invalid: "+ready.Message
	} else if expressionError {
		v.Message = "waiting for its Ready rule: " + ready.Message
	}
	return v.about(kind, namespace, name)
}

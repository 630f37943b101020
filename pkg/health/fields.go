package health

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// These readers take a field that is absent, or of another type, as zero: any kind may put anything in its status.

func field[T any](obj map[string]any, path ...string) T {
	value, _, _ := unstructured.NestedFieldNoCopy(obj, path...)
	typed, _ := value.(T)
	return typed
}

func text(obj map[string]any, path ...string) string  { return field[string](obj, path...) }
func number(obj map[string]any, path ...string) int64 { return field[int64](obj, path...) }
func flag(obj map[string]any, path ...string) bool    { return field[bool](obj, path...) }

type condition struct {
	status, reason, message string
	observedGeneration      int64
}

func (c condition) isTrue() bool { return c.status == string(metav1.ConditionTrue) }

// conditionsOf returns an object's conditions by type.
func conditionsOf(obj *unstructured.Unstructured) map[string]condition {
	byType := map[string]condition{}
	for _, item := range field[[]any](obj.Object, "status", "conditions") {
		if c, ok := item.(map[string]any); ok {
			byType[text(c, "type")] = condition{text(c, "status"), text(c, "reason"), text(c, "message"), number(c, "observedGeneration")}
		}
	}
	return byType
}

package migration

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/wheelwright-ocm/wheelwright/pkg/common/conditions"
	"github.com/wheelwright-ocm/wheelwright/pkg/fielddiff"
	"github.com/wheelwright-ocm/wheelwright/pkg/reload"
	"github.com/wheelwright-ocm/wheelwright/pkg/render"
	"github.com/wheelwright-ocm/wheelwright/pkg/work"
)

const (
	hidden        = "(hidden)"
	maxValueBytes = 200
)

var (
	secretKind     = schema.GroupKind{Kind: "Secret"}
	deploymentKind = schema.GroupKind{Group: appsv1.GroupName, Kind: "Deployment"}
	daemonSetKind  = schema.GroupKind{Group: appsv1.GroupName, Kind: "DaemonSet"}
)

type identity struct {
	schema.GroupKind
	namespace, name string
}

func identify(object *unstructured.Unstructured) identity {
	return identity{object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName()}
}

func (id identity) String() string {
	return id.Kind + " " + strings.TrimPrefix(id.namespace+"/"+id.name, "/")
}

func diffObjects(live, planned map[identity]*unstructured.Unstructured) (differences []Difference) {
	for id := range sets.KeySet(live).Union(sets.KeySet(planned)) {
		podField, hasPods := render.RestartField(id.GroupKind)
		switch {
		case live[id] == nil:
			differences = append(differences, Difference{Effect: Added, Object: id.String()})
		case planned[id] == nil:
			differences = append(differences, Difference{Effect: Removed, Object: id.String(), RestartsPods: hasPods})
		default:
			fielddiff.Walk(normalize(live[id]), normalize(planned[id]), func(path string, before, after any) {
				differences = append(differences, Difference{
					Effect: Changed, Object: id.String(), Field: path, Live: id.show(before), Planned: id.show(after),
					RestartsPods: hasPods && strings.HasPrefix(path, podField+"."),
				})
			})
		}
	}
	return differences
}

// restartsBySources finds the workloads that would be restarted because a source of theirs is not as the works have it.
func restartsBySources(live map[identity]*unstructured.Unstructured, planned *render.Result) (differences []Difference) {
	for id, reason := range reload.RestartsOver(slices.Collect(maps.Values(live)), planned) {
		differences = append(differences, Difference{Effect: Changed, Object: id.String(), Message: id.String() + ": " + reason, RestartsPods: true})
	}
	return differences
}

func (id identity) show(value any) string {
	if value == nil {
		return ""
	}
	text, err := json.Marshal(value)
	if err != nil || id.GroupKind == secretKind {
		return hidden
	}
	return conditions.Clip(string(text), maxValueBytes)
}

// normalize leaves of a manifest what makes a difference to a cluster.
func normalize(object *unstructured.Unstructured) any {
	unstructured.RemoveNestedField(object.Object, "metadata", "labels", work.ReleaseLabel)
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", work.ReleaseLabel)
	// OCM passes these two through their Go types, which drops zero values and respells quantities.
	typed := map[schema.GroupKind]runtime.Object{deploymentKind: &appsv1.Deployment{}, daemonSetKind: &appsv1.DaemonSet{}}[identify(object).GroupKind]
	content := object.Object
	if typed != nil && runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(content, typed, true) == nil {
		if respelt, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed); err == nil {
			content = respelt
		}
	}
	delete(content, "status")
	return withoutEmpty(content)
}

func withoutEmpty(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key := range v {
			if v[key] = withoutEmpty(v[key]); v[key] == nil {
				delete(v, key)
			}
		}
		if len(v) == 0 {
			return nil
		}
	case []any:
		for i := range v {
			v[i] = withoutEmpty(v[i])
		}
		if len(v) == 0 {
			return nil
		}
	}
	return value
}

package migration

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/wheelwright-ocm/wheelwright/pkg/common/conditions"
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

// podFields has, for each kind that replaces its pods when they change, the field that describes them.
var podFields = map[schema.GroupKind]string{
	deploymentKind: ".spec.template.",
	daemonSetKind:  ".spec.template.",
	{Group: appsv1.GroupName, Kind: "StatefulSet"}: ".spec.template.",
	{Group: "batch", Kind: "Job"}:                  ".spec.template.",
	{Kind: "Pod"}:                                  ".spec.",
}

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
		podField, hasPods := podFields[id.GroupKind]
		switch {
		case live[id] == nil:
			differences = append(differences, Difference{Effect: Added, Object: id.String()})
		case planned[id] == nil:
			differences = append(differences, Difference{Effect: Removed, Object: id.String(), RestartsPods: hasPods})
		default:
			diff("", normalize(live[id]), normalize(planned[id]), func(path string, before, after any) {
				differences = append(differences, Difference{
					Effect: Changed, Object: id.String(), Field: path, Live: id.show(before), Planned: id.show(after),
					RestartsPods: hasPods && strings.HasPrefix(path, podField),
				})
			})
		}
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

// diff calls found for each field that differs. It follows a list's items by name if they have names, and else by position.
func diff(path string, before, after any, found func(path string, before, after any)) {
	beforeMap, wasMap := before.(map[string]any)
	afterMap, isMap := after.(map[string]any)
	beforeList, wasList := before.([]any)
	afterList, isList := after.([]any)
	beforeNames, beforeItems := byName(beforeList)
	afterNames, afterItems := byName(afterList)
	switch {
	case reflect.DeepEqual(before, after):
	case wasMap && isMap:
		for key := range sets.KeySet(beforeMap).Union(sets.KeySet(afterMap)) {
			diff(path+"."+key, beforeMap[key], afterMap[key], found)
		}
	case beforeItems != nil && afterItems != nil:
		for name := range sets.KeySet(beforeItems).Union(sets.KeySet(afterItems)) {
			diff(fmt.Sprintf("%s[name=%s]", path, name), beforeItems[name], afterItems[name], found)
		}
		alone := func(name string) bool { return beforeItems[name] == nil || afterItems[name] == nil }
		if was, is := slices.DeleteFunc(beforeNames, alone), slices.DeleteFunc(afterNames, alone); !slices.Equal(was, is) {
			found(path+"[*].name", was, is)
		}
	case wasList && isList && len(beforeList) == len(afterList):
		for i := range beforeList {
			diff(fmt.Sprintf("%s[%d]", path, i), beforeList[i], afterList[i], found)
		}
	default:
		found(path, before, after)
	}
}

// byName returns nothing unless each item has a name of its own.
func byName(list []any) (names []string, items map[string]any) {
	for _, item := range list {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		if name == "" || items[name] != nil {
			return nil, nil
		}
		if items == nil {
			items = make(map[string]any, len(list))
		}
		names, items[name] = append(names, name), item
	}
	return names, items
}

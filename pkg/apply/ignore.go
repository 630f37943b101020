package apply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/gojq"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/jsonpath"
	workv1 "open-cluster-management.io/api/work/v1"
)

const jqTimeout = time.Second

// ignored stands in a manifest for a value that is to come from the live object.
type ignored struct{}

// keepLive returns a copy of the manifest in which the ignored fields have their live values, or are absent if they
// have none.
func keepLive(ctx context.Context, manifest, live *unstructured.Unstructured, fields []workv1.IgnoreField) (*unstructured.Unstructured, error) {
	want := manifest.DeepCopy()
	if len(fields) == 0 {
		return want, nil
	}
	// All expressions are resolved before any value is replaced, since one may select by what another ignores.
	var marks []func()
	for _, field := range fields {
		for _, syntax := range []struct {
			name        string
			expressions []string
			resolve     func(context.Context, map[string]any, string) (func(), error)
		}{
			{"jsonPaths", field.JSONPaths, resolveJSONPath},
			{"jsonPointers", field.JSONPointers, resolvePointer},
			{"jqPathExpressions", field.JQPathExpressions, resolveJQ},
		} {
			for _, expression := range syntax.expressions {
				mark, err := syntax.resolve(ctx, want.Object, expression)
				if err != nil {
					return nil, fmt.Errorf("ignoreFields: %s: %q: %w", syntax.name, expression, err)
				}
				marks = append(marks, mark)
			}
		}
	}
	for _, mark := range marks {
		mark()
	}
	fill(want.Object, live.Object)
	return want, nil
}

var lastField = regexp.MustCompile(`^(|.*[^\\])\.((?:[^.\[\]*\\]|\\.)+)$`)

func resolveJSONPath(_ context.Context, obj map[string]any, expression string) (func(), error) {
	parts := lastField.FindStringSubmatch(expression)
	if parts == nil {
		return nil, errors.New("it must end in the name of a field")
	}
	finder := jsonpath.New("ignoreFields").AllowMissingKeys(true)
	if err := finder.Parse("{" + parts[1] + "}"); err != nil {
		return nil, err
	}
	parents, err := finder.FindResults(obj)
	if err != nil {
		// Its text would quote the object.
		return nil, errors.New("it does not fit the shape of the object")
	}
	return func() {
		for _, parent := range slices.Concat(parents...) {
			markAt(parent.Interface(), []string{strings.ReplaceAll(parts[2], `\`, "")})
		}
	}, nil
}

func resolvePointer(_ context.Context, obj map[string]any, pointer string) (func(), error) {
	if !strings.HasPrefix(pointer, "/") {
		return nil, errors.New("it must start with /")
	}
	path := strings.Split(pointer[1:], "/")
	for i := range path {
		path[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(path[i])
	}
	return func() { markAt(obj, path) }, nil
}

func resolveJQ(ctx context.Context, obj map[string]any, expression string) (func(), error) {
	query, err := gojq.Parse("path(" + expression + ")")
	if err != nil {
		return nil, err
	}
	// jq takes the types of plain JSON, which int64 is not among.
	var plain any
	encoded, err := json.Marshal(obj)
	if err == nil {
		err = json.Unmarshal(encoded, &plain)
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, jqTimeout)
	defer cancel()
	var paths [][]string
	results := query.RunWithContext(ctx, plain)
	for result, more := results.Next(); more; result, more = results.Next() {
		steps, ok := result.([]any)
		if ctx.Err() != nil {
			return nil, fmt.Errorf("it ran past the limit of %s", jqTimeout)
		} else if !ok {
			// The text of jq's error would quote the object.
			return nil, errors.New("it does not select fields of this object")
		}
		path := make([]string, len(steps))
		for i, step := range steps {
			path[i] = fmt.Sprint(step)
		}
		paths = append(paths, path)
	}
	return func() {
		for _, path := range paths {
			markAt(obj, path)
		}
	}, nil
}

// markAt marks the value at a path, if there is one.
func markAt(node any, path []string) {
	if len(path) == 0 {
		return
	}
	switch n := node.(type) {
	case map[string]any:
		if _, ok := n[path[0]]; ok && len(path) == 1 {
			n[path[0]] = ignored{}
		}
		markAt(n[path[0]], path[1:])
	case []any:
		i, err := strconv.Atoi(path[0])
		if i < 0 {
			i += len(n)
		}
		switch {
		case err != nil || i < 0 || i >= len(n):
		case len(path) == 1:
			n[i] = ignoredElement{name: nameOf(n[i])}
		default:
			markAt(n[i], path[1:])
		}
	}
}

// ignoredElement is ignored for an element of a list, which is found again by its name if it has one.
type ignoredElement struct{ name string }

// fill replaces the marks below want, and returns nil for a mark that has no live value.
func fill(want, live any) any {
	switch w := want.(type) {
	case ignored, ignoredElement:
		return runtime.DeepCopyJSONValue(live)
	case map[string]any:
		liveMap, _ := live.(map[string]any)
		for key, value := range w {
			if w[key] = fill(value, liveMap[key]); w[key] == nil && value != nil {
				delete(w, key)
			}
		}
	case []any:
		liveList, _ := live.([]any)
		filled := make([]any, 0, len(w))
		for i, element := range w {
			if value := fill(element, counterpart(liveList, i, nameOf(element))); value != nil || element == nil {
				filled = append(filled, value)
			}
		}
		return filled
	}
	return want
}

// counterpart matches by name where it can, since others may have added to the live list.
func counterpart(list []any, index int, name string) any {
	if name != "" && (index >= len(list) || nameOf(list[index]) != name) {
		index = slices.IndexFunc(list, func(element any) bool { return nameOf(element) == name })
	}
	if index < 0 || index >= len(list) {
		return nil
	}
	return list[index]
}

func nameOf(element any) string {
	if mark, ok := element.(ignoredElement); ok {
		return mark.name
	}
	fields, _ := element.(map[string]any)
	name, _ := fields["name"].(string)
	return name
}

// Package assemble makes what a release holds of a config that is not taken as it is: an AddOnChart with the values
// that it takes from other objects, a Secret or a ConfigMap.
package assemble

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/resolve"
)

// MaxValuesBytes bounds one layer's values together, as JSON.
const MaxValuesBytes = 4 << 20

var errTooManyValues = fmt.Errorf("the values are over the limit of %d MiB", MaxValuesBytes>>20)

// Object is a config as the hub has it.
type Object struct {
	// Content and SpecHash are as resolve.Content returns them.
	Content  json.RawMessage
	SpecHash string
	// UseAs and NameOnCluster are those annotations of a Secret or ConfigMap.
	UseAs, NameOnCluster string
}

// ObjectOf reads a config.
func ObjectOf(config *unstructured.Unstructured) (object Object, err error) {
	annotations := config.GetAnnotations()
	object.UseAs, object.NameOnCluster = annotations[v1alpha1.UseAsAnnotation], annotations[v1alpha1.NameOnClusterAnnotation]
	object.Content, object.SpecHash, err = resolve.Content(config)
	return object, err
}

// Assembler reads from the hub's caches, from a revision or from files, and gives the same result for the same objects.
type Assembler struct {
	// Read returns resolve.ErrNotFound for an object that does not exist, or has not opted in.
	Read func(addonv1alpha1.AddOnConfig) (Object, error)
	// Name says what a snapshot is stored as.
	Name func(v1alpha1.Snapshot) string
	// HashKey keys the specHash of a Secret.
	HashKey []byte
}

// Result lacks only Config.Chart, which comes from the pin of Source.
type Result struct {
	Config   v1alpha1.ReleaseConfig
	Snapshot v1alpha1.Snapshot
	Source   *v1alpha1.ChartSource
}

// Assemble takes a config of a kind that is resolve.Kind.Assembled. With an error, the result has what is known.
func (a Assembler) Assemble(config addonv1alpha1.AddOnConfig) (Result, error) {
	result := Result{Config: v1alpha1.ReleaseConfig{AddOnConfig: config}}
	object, err := a.Read(config)
	if err != nil {
		return result, err
	}
	result.Config.SpecHash = object.SpecHash
	contentOf := a.data
	if config.ConfigGroupResource == v1alpha1.ChartResource {
		contentOf = a.chart
	}
	content, err := contentOf(&result, object)
	if err != nil {
		return result, err
	}
	result.Snapshot.Content, err = json.Marshal(content)
	result.Config.Snapshot = a.Name(result.Snapshot)
	return result, err
}

func (a Assembler) chart(result *Result, object Object) (content any, err error) {
	spec, err := resolve.ChartSpec(object.Content)
	if err != nil {
		return nil, err
	}
	layer, err := a.layer(result.Config.Namespace, spec)
	result.Source, result.Snapshot.ConfigGroupResource = spec.Source, v1alpha1.ChartLayerResource
	result.Config.Secret = slices.ContainsFunc(layer.Values, func(v v1alpha1.ChartValues) bool { return v.Secret })
	return layer, err
}

func (a Assembler) layer(namespace string, spec v1alpha1.AddOnChartSpec) (v1alpha1.ChartLayer, error) {
	layer := v1alpha1.ChartLayer{Format: v1alpha1.ChartFormat, ReleaseName: spec.ReleaseName, Namespace: spec.TargetNamespace}
	size := 0
	for i, from := range spec.ValuesFrom {
		config := resolve.ValuesConfig(namespace, from)
		values, err := a.valuesFrom(config, from)
		if size += len(values); err == nil && size > MaxValuesBytes {
			err = errTooManyValues
		}
		if err != nil {
			return layer, fmt.Errorf("spec.valuesFrom[%d]: %w", i, err)
		}
		if values != nil {
			layer.Values = append(layer.Values, v1alpha1.ChartValues{Values: values, Secret: config.ConfigGroupResource == v1alpha1.SecretResource})
		}
	}
	if spec.Values != nil {
		layer.Values = append(layer.Values, v1alpha1.ChartValues{Values: spec.Values.Raw})
	}
	return layer, nil
}

// valuesFrom returns nil for what is optional and missing.
func (a Assembler) valuesFrom(config addonv1alpha1.AddOnConfig, from v1alpha1.ValuesReference) (json.RawMessage, error) {
	object, err := a.Read(config)
	switch missing := errors.Is(err, resolve.ErrNotFound); {
	case missing && from.Optional:
		return nil, nil
	case missing:
		return nil, errors.New(resolve.Missing(config))
	case err != nil:
		return nil, err
	}
	data, err := Data(config, object.Content)
	if err != nil {
		return nil, err
	}
	key := cmp.Or(from.ValuesKey, v1alpha1.DefaultValuesKey)
	switch _, found := data[key]; {
	case !found && from.Optional:
		return nil, nil
	case !found:
		return nil, fmt.Errorf("%s has no key %s", resolve.Describe(config), key)
	}
	values, err := keys(data).values(key, from.TargetPath)
	if err != nil {
		return nil, fmt.Errorf("%s, %w", resolve.Describe(config), err)
	}
	return values, nil
}

// valueAt returns values with the text at a path such as a.b\.c.
func valueAt(path, text string) (json.RawMessage, error) {
	var value any = text
	for _, name := range slices.Backward(strings.Split(strings.ReplaceAll(path, `\.`, "\x00"), ".")) {
		value = map[string]any{strings.ReplaceAll(name, "\x00", "."): value}
	}
	return json.Marshal(value)
}

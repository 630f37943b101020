// Package assemble makes what a release holds of a config that is not taken as it is, such as an AddOnChart with the
// values that it takes from other objects.
package assemble

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/manifest"
	"github.com/wheelwright-ocm/wheelwright/pkg/resolve"
)

// MaxValuesBytes bounds one layer's values together, as JSON.
const MaxValuesBytes = 4 << 20

// Object is a config as the hub has it.
type Object struct {
	// Content and SpecHash are as resolve.Content returns them.
	Content  json.RawMessage
	SpecHash string
}

// Assembler reads from the hub's caches, from a revision or from files, and gives the same result for the same objects.
type Assembler struct {
	// Read returns resolve.ErrNotFound for an object that does not exist, or has not opted in.
	Read func(addonv1alpha1.AddOnConfig) (Object, error)
	// Name says what a snapshot is stored as.
	Name func(v1alpha1.Snapshot) string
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
	spec, err := resolve.ChartSpec(object.Content)
	if err != nil {
		return result, err
	}
	result.Source = spec.Source
	layer, err := a.layer(config.Namespace, spec)
	if err != nil {
		return result, err
	}
	result.Config.Secret = slices.ContainsFunc(layer.Values, func(v v1alpha1.ChartValues) bool { return v.Secret })
	result.Snapshot.ConfigGroupResource = v1alpha1.ChartLayerResource
	result.Snapshot.Content, err = json.Marshal(layer)
	result.Config.Snapshot = a.Name(result.Snapshot)
	return result, err
}

func (a Assembler) layer(namespace string, spec v1alpha1.AddOnChartSpec) (v1alpha1.ChartLayer, error) {
	layer := v1alpha1.ChartLayer{Format: v1alpha1.ChartFormat, ReleaseName: spec.ReleaseName, Namespace: spec.TargetNamespace}
	size := 0
	for i, from := range spec.ValuesFrom {
		config := resolve.ValuesConfig(namespace, from)
		values, err := a.valuesFrom(config, from)
		if size += len(values); err == nil && size > MaxValuesBytes {
			err = fmt.Errorf("the values are over the limit of %d MiB", MaxValuesBytes>>20)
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
	text, found := data[key]
	switch {
	case !found && from.Optional:
		return nil, nil
	case !found:
		return nil, fmt.Errorf("%s has no key %s", resolve.Describe(config), key)
	case from.TargetPath == "":
		return manifest.ReadValues(resolve.Describe(config)+", key "+key, bytes.NewReader(text))
	case !utf8.Valid(text):
		return nil, fmt.Errorf("%s, key %s: is not UTF-8 text: encode it, in base64 say", resolve.Describe(config), key)
	}
	return valueAt(from.TargetPath, string(text))
}

// valueAt returns values with the text at a path such as a.b\.c.
func valueAt(path, text string) (json.RawMessage, error) {
	var value any = text
	for _, name := range slices.Backward(strings.Split(strings.ReplaceAll(path, `\.`, "\x00"), ".")) {
		value = map[string]any{strings.ReplaceAll(name, "\x00", "."): value}
	}
	return json.Marshal(value)
}

// Data returns the keys of a Secret or ConfigMap.
func Data(config addonv1alpha1.AddOnConfig, content json.RawMessage) (map[string][]byte, error) {
	var secret struct {
		Data       map[string][]byte `json:"data"`
		StringData map[string]string `json:"stringData"`
	}
	var configMap struct {
		BinaryData map[string][]byte `json:"binaryData"`
		Data       map[string]string `json:"data"`
	}
	var into any = &configMap
	if config.ConfigGroupResource == v1alpha1.SecretResource {
		into = &secret
	}
	if json.Unmarshal(content, into) != nil {
		return nil, fmt.Errorf("%s has a value that is no string, or is not in base64 where it must be", resolve.Describe(config))
	}
	data := map[string][]byte{}
	maps.Copy(data, secret.Data)
	maps.Copy(data, configMap.BinaryData)
	for _, texts := range []map[string]string{secret.StringData, configMap.Data} {
		for key, text := range texts {
			data[key] = []byte(text)
		}
	}
	return data, nil
}

// Package conversion converts ClusterManagementAddOns and ManagedClusterAddOns between v1alpha1 and v1beta1 without loss.
package conversion

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// keptFormat versions the annotation that holds what a version cannot express.
const keptFormat = "v1"

// Object is an addon in either version. Its fields stay as they were written unless the versions differ in them.
type Object struct {
	APIVersion string   `json:"apiVersion,omitempty"`
	Kind       string   `json:"kind,omitempty"`
	Metadata   Metadata `json:"metadata"`
	Spec       fields   `json:"spec,omitzero"`
	Status     fields   `json:"status,omitzero"`
}

// Metadata is all that the API server reads of a converted object's metadata. It restores the rest by itself.
type Metadata struct {
	Name        string            `json:"name,omitempty"`
	Namespace   string            `json:"namespace,omitempty"`
	UID         string            `json:"uid,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

type fields map[string]json.RawMessage

// kept holds the fields of an object that would not come back from the other version as they were.
type kept struct {
	Format string `json:"format"`
	Spec   fields `json:"spec,omitempty"`
	Status fields `json:"status,omitempty"`
}

// Convert returns the object in the API version.
func Convert(object Object, apiVersion string) (Object, error) {
	if object.APIVersion == apiVersion {
		return object, nil
	}
	from, to := forms[kindVersion{object.Kind, object.APIVersion}], forms[kindVersion{object.Kind, apiVersion}]
	if from == nil || to == nil {
		return Object{}, fmt.Errorf("cannot convert a %q from %q to %q", object.Kind, object.APIVersion, apiVersion)
	}
	earlier := object.Metadata.Annotations[to.keptAnnotation]
	object.Metadata.Annotations = maps.Clone(object.Metadata.Annotations)
	delete(object.Metadata.Annotations, to.keptAnnotation)
	delete(object.Metadata.Annotations, from.keptAnnotation)

	source, err := from.normalize(from.own(object))
	if err != nil {
		return Object{}, err
	}
	result, err := from.convert(source)
	if err != nil {
		return Object{}, err
	}
	result = to.restore(to.own(result), earlier, func(candidate Object) bool {
		back, err := to.convert(candidate)
		return err == nil && same(from.own(back), from.own(source))
	})
	back, err := to.convert(result)
	if err != nil {
		return Object{}, err
	}
	if err := from.keep(&result, from.own(source), from.own(back)); err != nil {
		return Object{}, err
	}
	object.APIVersion, object.Metadata.Annotations = apiVersion, result.Metadata.Annotations
	object.Spec, object.Status = replace(object.Spec, from.spec, result.Spec), replace(object.Status, from.status, result.Status)
	return object, nil
}

// own returns the part of an object that is particular to this form.
func (f *form) own(object Object) Object {
	return Object{Metadata: Metadata{Annotations: object.Metadata.Annotations}, Spec: pick(object.Spec, f.spec), Status: pick(object.Status, f.status)}
}

// restore puts back each kept field that still agrees with the other version, so that an edit made there wins.
func (f *form) restore(object Object, annotation string, agrees func(Object) bool) Object {
	var earlier kept
	if annotation == "" || json.Unmarshal([]byte(annotation), &earlier) != nil || earlier.Format != keptFormat {
		return object
	}
	try := func(spec, status fields) {
		candidate := object
		candidate.Spec, candidate.Status = replace(object.Spec, nil, spec), replace(object.Status, nil, status)
		if len(spec)+len(status) > 0 && agrees(candidate) {
			object = candidate
		}
	}
	// Some fields agree only together.
	try(pick(earlier.Spec, f.spec), pick(earlier.Status, f.status))
	for _, name := range f.spec {
		try(pick(earlier.Spec, []string{name}), nil)
	}
	for _, name := range f.status {
		try(nil, pick(earlier.Status, []string{name}))
	}
	return object
}

// keep notes on the result each field of the source that did not come back.
func (f *form) keep(result *Object, source, back Object) error {
	lost := kept{Format: keptFormat, Spec: changed(source.Spec, back.Spec), Status: changed(source.Status, back.Status)}
	if len(lost.Spec)+len(lost.Status) == 0 {
		return nil
	}
	text, err := json.Marshal(lost)
	result.Metadata.Annotations = annotate(result.Metadata.Annotations, f.keptAnnotation, string(text))
	return err
}

func same(a, b Object) bool {
	equal := func(x, y json.RawMessage) bool { return bytes.Equal(x, y) }
	return maps.EqualFunc(a.Spec, b.Spec, equal) && maps.EqualFunc(a.Status, b.Status, equal)
}

func changed(before, after fields) fields {
	result := maps.Clone(before)
	maps.DeleteFunc(result, func(name string, value json.RawMessage) bool { return bytes.Equal(value, after[name]) })
	return result
}

// pick leaves out the empty structs that Go's types write for a field that is not set.
func pick(all fields, names []string) fields {
	picked := fields{}
	for _, name := range names {
		if value, ok := all[name]; ok && string(value) != "{}" {
			picked[name] = value
		}
	}
	return picked
}

func replace(all fields, names []string, with fields) fields {
	if all == nil && len(with) == 0 {
		return nil
	}
	result := make(fields, len(all))
	for name, value := range all {
		if !slices.Contains(names, name) {
			result[name] = value
		}
	}
	maps.Copy(result, with)
	return result
}

func annotate(annotations map[string]string, key, value string) map[string]string {
	result := make(map[string]string, len(annotations)+1)
	maps.Copy(result, annotations)
	result[key] = value
	return result
}

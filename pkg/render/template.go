package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
)

// template is an AddOnTemplate, parsed and checked as far as it can be without a cluster.
type template struct {
	// spec is without its manifests.
	spec      addonv1alpha1.AddOnTemplateSpec
	manifests []manifest
	// crds are the kinds that the template defines itself.
	crds kindTable
	// variables and clusterReferences are what the placeholders name, sorted.
	variables         []string
	clusterReferences []reference
	hasPods           bool
	// usesDefaultNamespace is false when the namespace for objects that name none cannot change the result.
	usesDefaultNamespace bool
}

// manifest is one object before substitution.
type manifest struct {
	kind schema.GroupKind
	// title names the object as the template spells it.
	title string
	root  node
}

func parseTemplate(content json.RawMessage) (*template, error) {
	t := &template{crds: newKindTable()}
	if err := decodeSpec(content, &t.spec); err != nil {
		return nil, err
	}
	if err := validate(&t.spec); err != nil {
		return nil, err
	}

	var c compiler
	var objects []*unstructured.Unstructured
	for i, raw := range t.spec.AgentSpec.Workload.Manifests {
		obj, err := parseManifest(raw.Raw)
		if err != nil {
			return nil, fmt.Errorf("agentSpec.workload.manifests[%d]: %w", i, err)
		}
		m := manifest{kind: obj.GroupVersionKind().GroupKind(), title: title(obj), root: c.compile(obj.Object)}
		if m.kind == crdKind {
			t.crds.define(obj)
		}
		t.manifests, objects = append(t.manifests, m), append(objects, obj)
	}
	t.spec.AgentSpec.Workload.Manifests = nil

	for i, obj := range objects {
		kind := t.manifests[i].kind
		_, hasPods := workloads[kind]
		t.hasPods = t.hasPods || hasPods
		t.usesDefaultNamespace = t.usesDefaultNamespace || mayLackNamespace(obj, kind, t.kind(kind).scope)
	}
	t.usesDefaultNamespace = t.usesDefaultNamespace || !t.hasPods

	for _, id := range identifiers(&t.spec.AgentSpec) {
		c.text(id.Namespace)
		c.text(id.Name)
	}
	if t.spec.Registration != nil && t.hasPods {
		c.references = append(c.references, reference{variable, hubKubeconfigVariable})
	}
	t.note(c.references)
	return t, nil
}

func (t *template) note(references []reference) {
	slices.SortFunc(references, reference.compare)
	for _, ref := range slices.Compact(references) {
		if ref.source == variable {
			t.variables = append(t.variables, ref.name)
		} else {
			t.clusterReferences = append(t.clusterReferences, ref)
		}
	}
}

func parseManifest(raw []byte) (*unstructured.Unstructured, error) {
	obj := &unstructured.Unstructured{}
	if len(raw) > 0 {
		if err := decode(raw, &obj.Object); err != nil {
			return nil, err
		}
	}
	version, err := schema.ParseGroupVersion(obj.GetAPIVersion())
	switch {
	case obj.GetKind() == "":
		return nil, errors.New("the manifest has no kind")
	case err != nil || version.Version == "":
		return nil, fmt.Errorf("the %s has no valid apiVersion", obj.GetKind())
	case obj.GetName() == "":
		return nil, fmt.Errorf("the %s has no metadata.name", obj.GetKind())
	case strings.Contains(version.Group+obj.GetKind(), "{{"):
		return nil, errors.New("a kind or an API group cannot hold a variable")
	}
	return obj, nil
}

// kind says what is known of a kind without asking a cluster.
func (t *template) kind(kind schema.GroupKind) kindInfo {
	if info, found := builtIn.kinds[kind]; found {
		return info
	}
	return kindInfo{scope: t.crds.kinds[kind].scope, stage: customResources}
}

// scopeOf is the scope of a kind that is named by its resource.
func (t *template) scopeOf(resource schema.GroupResource) scope {
	if known, found := builtIn.resources[resource]; found {
		return known
	}
	return t.crds.resources[resource]
}

// title names an object in an error.
func title(obj *unstructured.Unstructured) string {
	if namespace := obj.GetNamespace(); namespace != "" {
		return obj.GetKind() + " " + namespace + "/" + obj.GetName()
	}
	return obj.GetKind() + " " + obj.GetName()
}

package offline

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/wheelwright-ocm/wheelwright/deploy"
)

// kindSchema is one version of one of the hub's CRDs.
type kindSchema struct {
	namespaced bool
	structural *structuralschema.Structural
	validator  validation.SchemaValidator
}

type schemas map[schema.GroupVersionKind]kindSchema

func hubSchemas() (schemas, error) {
	all := schemas{}
	for _, object := range slices.Concat(deploy.Standalone(nil), deploy.EveryHub()) {
		if object.GetKind() != "CustomResourceDefinition" {
			continue
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &crd); err != nil {
			return nil, err
		}
		for _, version := range crd.Spec.Versions {
			var props apiextensions.JSONSchemaProps
			err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &props, nil)
			if err != nil {
				return nil, err
			}
			s := kindSchema{namespaced: crd.Spec.Scope == apiextensionsv1.NamespaceScoped}
			if s.structural, err = structuralschema.NewStructural(&props); err != nil {
				return nil, err
			}
			if s.validator, _, err = validation.NewSchemaValidator(&props); err != nil {
				return nil, err
			}
			all[schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}] = s
		}
	}
	return all, nil
}

// admit does to an object what the hub's API server would. The defaults matter: one of them moves an addon's namespace.
// A mistyped kind or version is refused, or the object would be left out unseen.
func (all schemas) admit(object *unstructured.Unstructured) (namespaced bool, err error) {
	kind := object.GroupVersionKind()
	s, known := all[kind]
	if !known {
		for other := range all {
			if other.Group == kind.Group || strings.EqualFold(other.Kind, kind.Kind) {
				return false, fmt.Errorf("the hub has no such kind in %s", object.GetAPIVersion())
			}
		}
		return kind.Kind != "Namespace", nil
	}
	_, _, unknown, err := objectmeta.GetObjectMetaWithOptions(object.Object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return false, fmt.Errorf("metadata: %w", err)
	}
	unknown = append(unknown, pruning.PruneWithOptions(object.Object, s.structural, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
	if len(unknown) > 0 {
		return false, fmt.Errorf("unknown field %q", unknown[0])
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(object.Object, s.structural)
	defaulting.Default(object.Object, s.structural)
	// Status is no part of what a user writes, so a cluster's claims need not come with all that it requires.
	content := maps.Clone(object.Object)
	delete(content, "status")
	if faults := validation.ValidateCustomResource(nil, content, s.validator); len(faults) > 0 {
		fault := *slices.MinFunc(faults, func(a, b *field.Error) int { return strings.Compare(b.Field, a.Field) })
		fault.BadValue = field.OmitValueType{}
		return false, &fault
	}
	return s.namespaced, nil
}

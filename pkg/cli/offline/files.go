// Package offline works out from files alone, with no hub, what a cluster would run.
package offline

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/manifest"
	"github.com/wheelwright-ocm/wheelwright/pkg/revision"
)

// Files are objects as a hub would hold them.
type Files struct {
	all   []*object
	byRef map[v1alpha1.ObjectRef]*object
}

type object struct {
	*unstructured.Unstructured
	source string
}

func (o *object) ref() v1alpha1.ObjectRef {
	return revision.RefOf(o.Unstructured)
}

// wrap names the file and the object.
func (o *object) wrap(err error) error {
	return fmt.Errorf("%s: %s: %w", o.source, o.ref(), err)
}

// Load checks the documents against the hub's schemas and gives them their defaults. The namespace is for those that name none.
func Load(documents []manifest.Document, namespace string) (*Files, error) {
	schemas, err := hubSchemas()
	if err != nil {
		return nil, err
	}
	f := &Files{byRef: map[v1alpha1.ObjectRef]*object{}}
	for _, document := range documents {
		o := &object{document.Object, document.Source}
		normal, err := manifest.Normalize(o.DeepCopy())
		if err != nil {
			return nil, o.wrap(err)
		}
		o.Unstructured = normal
		namespaced, err := schemas.admit(normal)
		if err != nil {
			return nil, o.wrap(err)
		}
		if o.GetName() == "" {
			return nil, o.wrap(errors.New("metadata.name is required"))
		}
		if o.SetNamespace(cmp.Or(o.GetNamespace(), namespace)); !namespaced {
			o.SetNamespace("")
		}
		if earlier := f.byRef[o.ref()]; earlier == nil {
			f.all, f.byRef[o.ref()] = append(f.all, o), o
		} else if !reflect.DeepEqual(earlier.Object, o.Object) {
			return nil, o.wrap(fmt.Errorf("it is in %s too, and differs", earlier.source))
		}
	}
	return f, nil
}

func (f *Files) ofKind(kind string) []*object {
	var objects []*object
	for _, o := range f.all {
		if o.GetKind() == kind {
			objects = append(objects, o)
		}
	}
	return objects
}

// find returns nil for an object that is not among the files.
func find[T any](f *Files, kind, namespace, name string) (*T, error) {
	o := f.byRef[v1alpha1.ObjectRef{Kind: kind, Namespace: namespace, Name: name}]
	if o == nil {
		return nil, nil
	}
	return as[T](o)
}

func as[T any](o *object) (*T, error) {
	typed := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, typed); err != nil {
		return nil, o.wrap(err)
	}
	return typed, nil
}

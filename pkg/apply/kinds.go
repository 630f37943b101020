package apply

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

var namespaces = corev1.SchemeGroupVersion.WithResource("namespaces")

var errNotServed = errors.New("the cluster does not serve this kind")

type servedKind struct {
	resource   string
	namespaced bool
}

// kinds maps kinds to resources. A full discovery cache would grow with every CRD on the cluster.
type kinds struct {
	client rest.Interface
	mu     sync.Mutex
	known  map[schema.GroupVersionKind]servedKind
}

func (k *kinds) find(ctx context.Context, gvk schema.GroupVersionKind) (servedKind, error) {
	k.mu.Lock()
	kind, ok := k.known[gvk]
	k.mu.Unlock()
	if ok {
		return kind, nil
	}

	root := "/apis"
	if gvk.Group == "" {
		root = "/api"
	}
	var list metav1.APIResourceList
	err := k.client.Get().AbsPath(root, gvk.Group, gvk.Version).Timeout(requestTimeout).Do(ctx).Into(&list)
	if err != nil && !apierrors.IsNotFound(err) {
		return servedKind{}, err
	}
	for _, resource := range list.APIResources {
		if resource.Kind == gvk.Kind && !strings.Contains(resource.Name, "/") {
			kind = servedKind{resource: resource.Name, namespaced: resource.Namespaced}
			k.mu.Lock()
			defer k.mu.Unlock()
			k.known[gvk] = kind
			return kind, nil
		}
	}
	return servedKind{}, fmt.Errorf("%w in %s", errNotServed, gvk.GroupVersion())
}

// forget is for a kind whose CRD may have been deleted, or made again with another scope.
func (k *kinds) forget(gvk schema.GroupVersionKind) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.known, gvk)
}

// definedKinds returns the kinds of a set's own CRDs, whose objects must be recorded before the cluster serves them.
func definedKinds(objects []*unstructured.Unstructured) map[schema.GroupVersionKind]servedKind {
	defined := map[schema.GroupVersionKind]servedKind{}
	for _, obj := range objects {
		if obj.GroupVersionKind().GroupKind() != crdKind {
			continue
		}
		kind := schema.GroupKind{Group: text(obj, "spec", "group"), Kind: text(obj, "spec", "names", "kind")}
		for _, version := range elements(obj, "spec", "versions") {
			if version["served"] == true {
				defined[kind.WithVersion(nameOf(version))] = servedKind{resource: text(obj, "spec", "names", "plural"), namespaced: text(obj, "spec", "scope") == "Namespaced"}
			}
		}
	}
	return defined
}

// text returns a string field, or "" if there is none.
func text(obj *unstructured.Unstructured, fields ...string) string {
	value, _, _ := unstructured.NestedString(obj.Object, fields...)
	return value
}

// elements returns the maps in a list field, without copying them.
func elements(obj *unstructured.Unstructured, fields ...string) []map[string]any {
	field, _, _ := unstructured.NestedFieldNoCopy(obj.Object, fields...)
	list, _ := field.([]any)
	var found []map[string]any
	for _, element := range list {
		if fields, ok := element.(map[string]any); ok {
			found = append(found, fields)
		}
	}
	return found
}

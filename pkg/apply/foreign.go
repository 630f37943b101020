package apply

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/wheelwright-ocm/wheelwright/pkg/common/apierr"
)

// clientOf is nil for a kind that the cluster does not serve. It clears the namespace if the kind has none.
func (a *Applier) clientOf(ctx context.Context, gvk schema.GroupVersionKind, namespace *string) (dynamic.ResourceInterface, error) {
	kind, err := a.kinds.find(ctx, gvk)
	if errors.Is(err, errNotServed) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if !kind.namespaced {
		*namespace = ""
	}
	return a.dynamic.Resource(gvk.GroupVersion().WithResource(kind.resource)).Namespace(*namespace), nil
}

// Lookup reads any object, or a list if the name is empty. It returns nil for what does not exist.
func (a *Applier) Lookup(ctx context.Context, apiVersion, kind, namespace, name string) (map[string]any, error) {
	client, err := a.clientOf(ctx, schema.FromAPIVersionAndKind(apiVersion, kind), &namespace)
	if client == nil {
		return nil, err
	}
	if name == "" {
		list, err := client.List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, apierr.IgnoreNotFound(err)
		}
		return list.UnstructuredContent(), nil
	}
	live, err := client.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, apierr.IgnoreNotFound(err)
	}
	return live.Object, nil
}

// Delete deletes an object that is in no inventory, and returns what it waits for. One that an owner of another name
// holds stays. Nothing watches it: ask again.
func (a *Applier) Delete(ctx context.Context, owner Owner, obj *unstructured.Unstructured) (waitsFor string, err error) {
	gvk := obj.GroupVersionKind()
	ref := Ref{Group: gvk.Group, Kind: gvk.Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
	client, err := a.clientOf(ctx, gvk, &ref.Namespace)
	if err == nil && (client == nil || slices.ContainsFunc(a.claims.owners(ref), func(o Owner) bool { return o.Name != owner.Name })) {
		return "", nil
	}
	if err == nil {
		err = client.Delete(ctx, ref.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	}
	var live *unstructured.Unstructured
	if err == nil {
		live, err = client.Get(ctx, ref.Name, metav1.GetOptions{})
	}
	if apierrors.IsNotFound(err) {
		return "", nil
	} else if err != nil {
		return "", explain(ref, err, nil)
	}
	return describeDeletion(ref, live.GetFinalizers()), nil
}

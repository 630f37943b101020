package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/wheelwright-ocm/wheelwright/pkg/common/apierr"
)

// discard lets go of the inventory's entries from an index on, last first and Namespaces after all else. It starts on
// a kind only when the one before is gone, since an operator must outlive the objects that it finalizes.
func (p *pass) discard(ctx context.Context, from int) (waitsFor string, failure *Error) {
	var contents, containers []entry
	for _, e := range slices.Backward(p.Entries[from:]) {
		if e.is(namespaceKind) {
			containers = append(containers, e)
		} else {
			contents = append(contents, e)
		}
	}
	done, spared := sets.New[Ref](), sets.New[string]()
	var waitingKind string
	for _, e := range append(contents, containers...) {
		if waitsFor != "" && e.Kind != waitingKind {
			break
		}
		if e.Fate != fateForeign && orphans(p.set.DeleteOption, identify(e.Ref, e.Resource)) {
			e.Fate = fateKeep
		}
		remains, err := p.letGo(ctx, e, spared)
		switch {
		case err != nil:
			failure = explain(e.Ref, fmt.Errorf("removing it: %w", err), p.set.Objects)
		case remains == nil:
			done.Insert(e.Ref)
		case waitsFor == "":
			waitsFor, waitingKind = describeDeletion(e.Ref, remains.Finalizers), e.Kind
		}
		if failure != nil {
			break
		}
	}
	p.Entries = slices.DeleteFunc(p.Entries, func(e entry) bool { return done.Has(e.Ref) })
	return waitsFor, failure
}

// letGo deletes an object if that is its fate, and returns it while it is not gone.
func (p *pass) letGo(ctx context.Context, e entry, spared sets.Set[string]) (*metav1.PartialObjectMetadata, error) {
	if e.Fate == fateForeign || p.claims.withdraw(p.Owner, e.Ref) {
		return nil, nil
	}
	if e.Fate == fateKeep {
		return nil, p.spareNamespaceOf(ctx, e.Ref, spared)
	}
	client := p.metadata.Resource(e.resource()).Namespace(e.Namespace)
	live, err := client.Get(ctx, e.Name, metav1.GetOptions{})
	if err != nil {
		return nil, apierr.IgnoreNotFound(err)
	}
	// The label vouches for an object whose creation a crash kept from being recorded.
	if live.UID != e.UID && live.Labels[ManagedLabel] == "" || heldByKlusterlet(live) {
		return nil, nil
	}
	if live.DeletionTimestamp == nil {
		if keep, err := p.keepsNamespace(ctx, e, live); keep || err != nil {
			return nil, err
		}
		propagation := metav1.DeletePropagationBackground
		if e.Group == appsv1.GroupName || e.is(jobKind) {
			// Pods should stop before they lose their rights and their configuration.
			propagation = metav1.DeletePropagationForeground
		}
		err := client.Delete(ctx, e.Name, deleteOptions(live.UID, propagation))
		if err == nil {
			live, err = client.Get(ctx, e.Name, metav1.GetOptions{})
		}
		if apierrors.IsNotFound(err) || err == nil && live.DeletionTimestamp == nil {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
	}
	p.watch(objectScope(e.Ref, e.resource()))
	return live, nil
}

// keepsNamespace says whether the entry is a Namespace that must stay.
func (p *pass) keepsNamespace(ctx context.Context, e entry, live *metav1.PartialObjectMetadata) (bool, error) {
	switch {
	case !e.is(namespaceKind):
		return false, nil
	case e.Name == p.namespace || p.claims.anyIn(e.Name):
		return true, nil
	case e.Fate == fateDelete:
		return false, nil
	case live.Labels[createdLabel] == "":
		return true, nil
	}
	// Claims that a StatefulSet made hold data too, and are in no inventory.
	volumeClaims, err := p.kube.CoreV1().PersistentVolumeClaims(e.Name).List(ctx, metav1.ListOptions{})
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(volumeClaims.Items, func(c corev1.PersistentVolumeClaim) bool { return c.DeletionTimestamp == nil }), nil
}

// spareNamespaceOf keeps any owner from later deleting the Namespace round an object that is left behind.
func (p *pass) spareNamespaceOf(ctx context.Context, ref Ref, spared sets.Set[string]) error {
	name := ref.Namespace
	if ref.is(namespaceKind) {
		name = ref.Name
	}
	if name == "" || spared.Has(name) {
		return nil
	}
	spared.Insert(name)
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:null}}}`, createdLabel)
	_, err := p.metadata.Resource(namespaces).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	return apierr.IgnoreNotFound(err)
}

func describeDeletion(ref Ref, finalizers []string) string {
	switch {
	case slices.Equal(finalizers, []string{metav1.FinalizerDeleteDependents}):
		return fmt.Sprintf("%s: waiting for its pods to stop", ref)
	case len(finalizers) > 0:
		return fmt.Sprintf("%s: waiting for the finalizers %s", ref, strings.Join(finalizers, ", "))
	default:
		return fmt.Sprintf("%s: waiting for it to be deleted", ref)
	}
}

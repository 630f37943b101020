package apply

import (
	"cmp"
	"context"
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/common/apierr"
)

func (p *pass) create(ctx context.Context, s step) (*unstructured.Unstructured, error) {
	want := s.object.DeepCopy()
	if s.is(namespaceKind) {
		markCreated(want)
	}
	// A wrong expression would otherwise show only at the next upgrade.
	if _, err := keepLive(ctx, want, want, s.serverSide().IgnoreFields); err != nil {
		return nil, err
	}
	live, err := p.write(ctx, s, want)
	// A Namespace that is missing is a fault, unless it is among the objects that wait.
	if apierrors.IsNotFound(err) && (p.halted || !strings.HasPrefix(err.Error(), namespaces.Resource+" ")) {
		p.kinds.forget(want.GroupVersionKind())
		return nil, errNotYet
	}
	return live, err
}

func (p *pass) update(ctx context.Context, s step, live *unstructured.Unstructured) (progress, error) {
	live, err := p.adopt(ctx, s, live)
	if err != nil {
		return progress{}, err
	}
	want, err := p.wanted(ctx, s, live, false)
	if err != nil {
		return progress{}, err
	}
	written, err := p.write(ctx, s, want)
	if runsOnce(s.Ref) && refusesChange(err) {
		return p.replace(ctx, s, live)
	}
	return progress{live: written}, err
}

func refusesChange(err error) bool {
	return apierrors.IsInvalid(err) && (strings.Contains(err.Error(), "field is immutable") || strings.Contains(err.Error(), "pod updates may not change"))
}

// replace deletes a Job or a Pod, so that it runs again.
func (p *pass) replace(ctx context.Context, s step, live *unstructured.Unstructured) (progress, error) {
	// A manifest that could not be created must not cost the object that runs. The name is checked last.
	options := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	client := p.writer.Resource(s.resource).Namespace(s.Namespace)
	if _, err := client.Create(ctx, s.object, options); err != nil && !apierrors.IsAlreadyExists(err) {
		return progress{}, err
	}
	if err := client.Delete(ctx, s.Name, deleteOptions(live.GetUID(), metav1.DeletePropagationForeground)); apierr.IgnoreNotFound(err) != nil {
		return progress{}, err
	}
	s.entry.applied = applied{}
	return progress{live: live, waitsFor: "it is being replaced"}, nil
}

// write applies an object and notes it in the inventory.
func (p *pass) write(ctx context.Context, s step, want *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live, err := p.writer.Resource(s.resource).Namespace(s.Namespace).Apply(ctx, s.Name, want, p.applyOptions(s))
	if err != nil {
		return nil, err
	}
	e := s.entry
	if e.UID != live.GetUID() {
		e.applied = applied{UID: live.GetUID(), Attempt: p.set.Attempt}
	}
	e.Hash, e.Fields, e.ResourceVersion = s.hash, ownedFields(live, p.manager(s)), live.GetResourceVersion()
	return live, nil
}

// wouldStay says whether applying the object would change none of its values.
func (p *pass) wouldStay(ctx context.Context, s step, live *unstructured.Unstructured) (bool, error) {
	if !s.updates() {
		return true, nil
	}
	want, err := p.wanted(ctx, s, live, true)
	if err != nil {
		return false, err
	}
	// The comparison means nothing if the object has changed since it was read.
	want.SetResourceVersion(live.GetResourceVersion())
	options := p.applyOptions(s)
	options.DryRun = []string{metav1.DryRunAll}
	after, err := p.writer.Resource(s.resource).Namespace(s.Namespace).Apply(ctx, s.Name, want, options)
	if err != nil {
		return false, err
	}
	before := live.DeepCopy()
	before.SetManagedFields(nil)
	after.SetManagedFields(nil)
	return equality.Semantic.DeepEqual(before.Object, after.Object), nil
}

func (p *pass) applyOptions(s step) metav1.ApplyOptions {
	force := s.strategy != workv1.UpdateStrategyTypeServerSideApply || s.serverSide().Force
	// Guests of a Namespace add their own labels to it, but never overrule its holder's.
	yields := s.guest && s.is(namespaceKind)
	return metav1.ApplyOptions{FieldManager: p.manager(s), Force: force && !yields}
}

func (p *pass) manager(s step) string {
	switch {
	case s.strategy == workv1.UpdateStrategyTypeServerSideApply:
		return cmp.Or(s.serverSide().FieldManager, workv1.DefaultFieldManager)
	case s.is(namespaceKind):
		return fieldManager + "-" + strings.TrimPrefix(inventoryName(p.Owner), "inventory-")
	default:
		return fieldManager
	}
}

// wanted is what to apply over an existing object: the manifest, with the live values of the fields that are left to
// others. Leaving those fields out instead would have the server delete the ones that nobody else owns yet.
func (p *pass) wanted(ctx context.Context, s step, live *unstructured.Unstructured, repairing bool) (*unstructured.Unstructured, error) {
	ignored := slices.DeleteFunc(slices.Clone(s.serverSide().IgnoreFields), func(field workv1.IgnoreField) bool {
		return field.Condition == workv1.IgnoreFieldsConditionOnSpokeChange && !repairing
	})
	autoscaled, err := p.autoscaled(ctx, s, live)
	if err != nil {
		return nil, err
	}
	if autoscaled {
		ignored = append(ignored, workv1.IgnoreField{JSONPointers: []string{"/spec/replicas"}})
	}
	want, err := keepLive(ctx, s.object, live, ignored)
	if err != nil {
		return nil, err
	}
	if len(ignored) > 0 || s.is(namespaceKind) {
		want.SetResourceVersion(live.GetResourceVersion())
	}
	if s.is(namespaceKind) && live.GetLabels()[createdLabel] != "" {
		markCreated(want)
	}
	return want, nil
}

func markCreated(namespace *unstructured.Unstructured) {
	// normalize has made sure of the map.
	_ = put(namespace.Object, "true", "metadata", "labels", createdLabel)
}

// autoscaled says whether the object's replicas differ from the manifest's and an autoscaler is in charge of them.
func (p *pass) autoscaled(ctx context.Context, s step, live *unstructured.Unstructured) (bool, error) {
	want, set, _ := unstructured.NestedFieldNoCopy(s.object.Object, "spec", "replicas")
	have, _, _ := unstructured.NestedFieldNoCopy(live.Object, "spec", "replicas")
	if !set || s.Namespace == "" || equality.Semantic.DeepEqual(want, have) {
		return false, nil
	}
	list, err := p.kube.AutoscalingV1().HorizontalPodAutoscalers(s.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(list.Items, func(hpa autoscalingv1.HorizontalPodAutoscaler) bool {
		return hpa.Spec.ScaleTargetRef.Kind == s.Kind && hpa.Spec.ScaleTargetRef.Name == s.Name
	}), nil
}

// adopt takes over the fields that OCM's work agent or Helm set, or that we set under another update strategy. Else a field
// that leaves the manifest would stay on the object for ever.
func (p *pass) adopt(ctx context.Context, s step, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	former := formerManagers(p.set.OfChart)
	entries := live.GetManagedFields()
	for i, e := range entries {
		// csaupgrade takes over from updates alone.
		if former.Has(e.Manager) && e.Manager != p.manager(s) {
			entries[i].Operation = metav1.ManagedFieldsOperationUpdate
		}
	}
	relabelled := &unstructured.Unstructured{}
	relabelled.SetManagedFields(entries)
	relabelled.SetResourceVersion(live.GetResourceVersion())
	patch, err := csaupgrade.UpgradeManagedFieldsPatch(relabelled, former, p.manager(s))
	if err != nil || patch == nil {
		return live, err
	}
	return p.writer.Resource(s.resource).Namespace(s.Namespace).Patch(ctx, s.Name, types.JSONPatchType, patch, metav1.PatchOptions{})
}

func formerManagers(ofChart bool) sets.Set[string] {
	former := sets.New(workv1.DefaultFieldManager, fieldManager)
	if ofChart {
		former.Insert("helm", "helm-controller")
	}
	return former
}

// ownedFields fingerprints the fields that a manager owns. Whoever changes or deletes one takes it from that manager,
// so an unchanged fingerprint proves that there is no drift.
func ownedFields(live *unstructured.Unstructured, manager string) string {
	for _, e := range live.GetManagedFields() {
		if e.Manager == manager && e.Operation == metav1.ManagedFieldsOperationApply && e.Subresource == "" {
			// What came as JSON encodes as JSON.
			fingerprint, _ := digest(e.FieldsV1)
			return fingerprint
		}
	}
	return ""
}

func deleteOptions(uid types.UID, propagation metav1.DeletionPropagation) metav1.DeleteOptions {
	return metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &uid}, PropagationPolicy: &propagation}
}

package render

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/helm"
)

// strikes is how many clusters' previews may be over a limit before the rest are refused untried.
const strikes = 2

// NeedsCluster says that Render failed for want of something that only a real cluster has, so it may succeed on one.
func NeedsCluster(err error) bool {
	fault, is := errors.AsType[*helm.Error](err)
	return is && fault.Uncertain
}

// Chart is nil for a release of a template.
func (r *Release) Chart() *helm.Chart {
	if r.chart == nil {
		return nil
	}
	return r.chart.Chart
}

// ChartRequest is what the hub knows of how to render the chart for a cluster, as an installation.
func (r *Release) ChartRequest(addon, cluster string) (helm.Request, error) {
	p, err := r.newPass(addon, cluster)
	if err != nil {
		return helm.Request{}, err
	}
	request := helm.Request{Name: cmp.Or(r.chart.name, addon), Namespace: p.namespaces.fallback, KubeVersion: p.bindings.cluster.KubeVersion, Revision: 1}
	values, err := r.chart.root.expand(&p.bindings)
	if err != nil {
		return request, r.withoutSecrets(under("values", err))
	}
	request.Values, err = json.Marshal(values)
	return request, err
}

func (r *Release) previewChart(addon, cluster string) (*Result, error) {
	if r.chart.overLimit.Load() >= strikes {
		return nil, errors.New("the chart was over a limit on time, memory or size for other clusters, and is not tried again until it changes")
	}
	request, err := r.ChartRequest(addon, cluster)
	if err != nil {
		return nil, err
	}
	output, err := r.chart.Preview(context.Background(), request)
	if fault, is := errors.AsType[*helm.Error](err); is && fault.OverLimit {
		r.chart.overLimit.Add(1)
	}
	if err != nil {
		return nil, err
	}
	return r.Complete(addon, cluster, output)
}

// Complete turns what the chart rendered, which it takes over, into what the cluster runs.
func (r *Release) Complete(addon, cluster string, output *helm.Output) (*Result, error) {
	own := *r
	own.template = &template{crds: newKindTable()}
	p, err := own.newPass(addon, cluster)
	if err != nil {
		return nil, err
	}
	namespace := p.namespaces.fallback
	result := &Result{Namespace: namespace, DefaultNamespace: namespace, OfChart: true, CRDs: output.CRDs, SecretValues: r.secretValues()}
	if err := p.complete(output, result); err != nil {
		return nil, errors.New(result.Redact(err.Error()))
	}
	return result, nil
}

func (p *pass) complete(output *helm.Output, result *Result) error {
	manifests := slices.Concat(output.CRDs, output.Objects)
	if err := within("the chart", len(manifests)+len(output.Hooks), MaxObjects); err != nil {
		return err
	}
	for _, obj := range manifests {
		if obj.GroupVersionKind().GroupKind() == crdKind {
			p.template.crds.define(obj)
		}
	}
	hooks := output.Hooks
	var objects []object
	for _, obj := range manifests {
		o, err := p.admit(obj)
		switch {
		case err != nil:
			return err
		case o.isHook():
			hooks = append(hooks, helm.Hook{Object: obj, Events: []helm.Event{helm.Delete.Pre()}, BeforeCreation: true, OnSuccess: true})
			continue
		case helm.Kept(obj):
			Orphan(obj)
		}
		objects = append(objects, o)
	}
	objects, err := p.decorateAll(append(objects, p.delivered(result.Namespace)...), result.Namespace)
	if err == nil {
		err = p.checkDistinct(objects)
	}
	if err != nil {
		return err
	}
	slices.SortStableFunc(objects, func(a, b object) int { return cmp.Compare(a.stage, b.stage) })
	for _, o := range objects {
		result.Objects = append(result.Objects, o.Unstructured)
	}
	result.Hooks, err = p.completeHooks(hooks, result.Namespace)
	return err
}

func (p *pass) completeHooks(hooks []helm.Hook, namespace string) ([]helm.Hook, error) {
	objects := make([]object, len(hooks))
	var events []helm.Event
	for i, h := range hooks {
		var err error
		if objects[i], err = p.admit(h.Object); err != nil {
			return nil, err
		}
		if objects[i].hasPods() {
			events = append(events, h.Events...)
		}
	}
	objects, err := p.decorateAll(objects, namespace)
	if err != nil {
		return nil, err
	}
	// What their pods mount cannot wait for the release's own objects.
	for _, needed := range objects[len(hooks):] {
		hooks = append(hooks, helm.Hook{Object: needed.Unstructured, Events: events, Weight: math.MinInt32})
	}
	return hooks, nil
}

// admit checks an object of a chart and puts it in its namespace. A cluster ignores that of a kind that has none.
func (p *pass) admit(obj *unstructured.Unstructured) (object, error) {
	kind := obj.GroupVersionKind().GroupKind()
	info := p.template.kind(kind)
	o := object{obj, kind, info.stage}
	err := o.checkTypes()
	if err == nil {
		err = p.namespaces.place(obj, kind, cmp.Or(info.scope, namespaced))
	}
	if err != nil {
		return o, fmt.Errorf("%s: %w", title(obj), err)
	}
	return o, nil
}

// Orphan marks an object to outlive its addon.
func Orphan(obj *unstructured.Unstructured) {
	metadata := objectAt(obj.Object, "metadata")
	if objectAt(metadata, "annotations") == nil {
		metadata["annotations"] = map[string]any{}
	}
	objectAt(metadata, "annotations")[addonv1alpha1.DeletionOrphanAnnotationKey] = ""
}

// HoldCRDs has those of a chart's crds/ that the cluster has stay as they are.
func (r *Result) HoldCRDs() {
	for _, crd := range r.CRDs {
		r.ManifestConfigs = append(r.ManifestConfigs, workv1.ManifestConfigOption{
			ResourceIdentifier: workv1.ResourceIdentifier{Group: crdKind.Group, Resource: "customresourcedefinitions", Name: crd.GetName()},
			UpdateStrategy:     &workv1.UpdateStrategy{Type: workv1.UpdateStrategyTypeCreateOnly},
		})
	}
}

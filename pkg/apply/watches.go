package apply

import (
	"context"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1informers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
)

// scope is what one watch covers: the labelled objects of a kind, one object by name, or the pods of a workload.
type scope struct {
	resource  schema.GroupVersionResource
	kind      string
	namespace string
	name      string
	pods      string
}

func kindScope(ref Ref, resource schema.GroupVersionResource) scope {
	return scope{resource: resource, kind: ref.Kind}
}

// objectScope is for an object that may not carry our label.
func objectScope(ref Ref, resource schema.GroupVersionResource) scope {
	return scope{resource: resource, namespace: ref.Namespace, name: ref.Name}
}

// watches runs an informer for each scope for as long as an owner needs it. Of an object they keep only its name and
// resourceVersion: they tell when to read it, so that nothing is ever judged on a copy that lags.
type watches struct {
	metadata metadata.Interface
	kube     kubernetes.Interface
	claims   *claims
	changed  func(Owner)
	// lifetime ends all watches.
	lifetime context.Context

	mu      sync.Mutex
	running map[scope]*runningWatch
}

type runningWatch struct {
	cache.SharedIndexInformer
	owners sets.Set[Owner]
	stop   context.CancelFunc
}

func (w *watches) need(owner Owner, s scope) cache.SharedIndexInformer {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.running[s] == nil {
		w.running[s] = w.start(s)
	}
	w.running[s].owners.Insert(owner)
	return w.running[s]
}

// keepOnly ends the owner's need for all other scopes.
func (w *watches) keepOnly(owner Owner, needed sets.Set[scope]) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for s, watch := range w.running {
		if !needed.Has(s) && watch.owners.Delete(owner).Len() == 0 {
			watch.stop()
			delete(w.running, s)
		}
	}
}

func (w *watches) start(s scope) *runningWatch {
	ctx, stop := context.WithCancel(w.lifetime)
	watch := &runningWatch{SharedIndexInformer: w.newInformer(s), owners: sets.New[Owner](), stop: stop}
	tell := func(owners []Owner) {
		for _, owner := range owners {
			w.changed(owner)
		}
	}
	tellAll := func() {
		w.mu.Lock()
		owners := slices.Collect(maps.Keys(watch.owners))
		w.mu.Unlock()
		tell(owners)
	}
	onEvent := func(obj any) {
		if name, err := cache.DeletionHandlingObjectToName(obj); err == nil && s.kind != "" {
			tell(w.claims.owners(Ref{Group: s.resource.Group, Kind: s.kind, Namespace: name.Namespace, Name: name.Name}))
		} else {
			tellAll()
		}
	}
	// Both fail only on an informer that has been run.
	utilruntime.Must(watch.SetTransform(strip))
	_, err := watch.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: onEvent, DeleteFunc: onEvent, UpdateFunc: func(_, obj any) { onEvent(obj) },
	})
	utilruntime.Must(err)
	go watch.RunWithContext(ctx)
	go func() {
		// What was deleted before the first list makes no event.
		if cache.WaitForCacheSync(ctx.Done(), watch.HasSynced) {
			tellAll()
		}
	}()
	return watch
}

func (w *watches) newInformer(s scope) cache.SharedIndexInformer {
	if s.pods != "" {
		return corev1informers.NewFilteredPodInformer(w.kube, s.namespace, 0, nil, func(o *metav1.ListOptions) { o.LabelSelector = s.pods })
	}
	return metadatainformer.NewFilteredMetadataInformer(w.metadata, s.resource, s.namespace, 0, nil, func(o *metav1.ListOptions) {
		if s.name == "" {
			o.LabelSelector = ManagedLabel
		} else {
			o.FieldSelector = fields.OneTermEqualSelector("metadata.name", s.name).String()
		}
	}).Informer()
}

func strip(obj any) (any, error) {
	switch o := obj.(type) {
	case *metav1.PartialObjectMetadata:
		o.ObjectMeta = metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name, ResourceVersion: o.ResourceVersion}
	case *corev1.Pod:
		o.ManagedFields, o.Annotations, o.Spec = nil, nil, corev1.PodSpec{RestartPolicy: o.Spec.RestartPolicy, NodeName: o.Spec.NodeName}
	}
	return obj, nil
}

// versionIn returns an object's resourceVersion as far as a watch knows, or "".
func versionIn(informer cache.SharedIndexInformer, ref Ref) string {
	obj, _, _ := informer.GetStore().GetByKey(cache.NewObjectName(ref.Namespace, ref.Name).String())
	if object, ok := obj.(metav1.Object); ok {
		return object.GetResourceVersion()
	}
	return ""
}

// Package secretwatch tells a controller when a Secret that one of its objects names is created, changed or deleted.
// It watches the metadata of those Secrets alone.
package secretwatch

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
)

// Watcher has one watch for each Secret, however many keys name it. It is safe for concurrent use.
type Watcher struct {
	client  metadata.Interface
	changed func(keys ...string)

	mu      sync.Mutex
	named   map[string]sets.Set[cache.ObjectName]
	watches map[cache.ObjectName]*watch
}

type watch struct {
	keys sets.Set[string]
	stop context.CancelFunc
}

// New returns a watcher that calls changed, such as a controller's Queue, with the keys that name a Secret.
func New(client metadata.Interface, changed func(keys ...string)) *Watcher {
	return &Watcher{client: client, changed: changed, named: map[string]sets.Set[cache.ObjectName]{}, watches: map[cache.ObjectName]*watch{}}
}

// Set makes these all the Secrets that a key names, less any with no name. Call it before reading them, with a context
// that lasts as long as the controller. A new watch reports a Secret that exists, so that no change is missed.
func (w *Watcher) Set(ctx context.Context, key string, secrets ...cache.ObjectName) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := sets.New[cache.ObjectName]()
	for _, secret := range secrets {
		if secret.Name == "" {
			continue
		}
		if now.Insert(secret); w.watches[secret] == nil {
			w.watches[secret] = w.start(ctx, secret)
		}
		w.watches[secret].keys.Insert(key)
	}
	for secret := range w.named[key].Difference(now) {
		if left := w.watches[secret]; left.keys.Delete(key).Len() == 0 {
			left.stop()
			delete(w.watches, secret)
		}
	}
	if w.named[key] = now; now.Len() == 0 {
		delete(w.named, key)
	}
}

func (w *Watcher) start(ctx context.Context, secret cache.ObjectName) *watch {
	ctx, stop := context.WithCancel(ctx)
	started := &watch{keys: sets.New[string](), stop: stop}
	notify := func(any) {
		w.mu.Lock()
		keys := started.keys.UnsortedList()
		w.mu.Unlock()
		w.changed(keys...)
	}
	informer := metadatainformer.NewFilteredMetadataInformer(w.client, corev1.SchemeGroupVersion.WithResource("secrets"), secret.Namespace, 0, nil,
		func(o *metav1.ListOptions) {
			o.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, secret.Name).String()
		}).Informer()
	// These fail only on an informer that has run.
	_ = informer.SetTransform(KeepIdentity)
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: notify, DeleteFunc: notify, UpdateFunc: func(before, after any) {
		if before.(metav1.Object).GetResourceVersion() != after.(metav1.Object).GetResourceVersion() {
			notify(after)
		}
	}})
	go informer.RunWithContext(ctx)
	return started
}

// KeepIdentity is a transform for an informer of metadata. kubectl apply keeps a Secret's values in an annotation.
func KeepIdentity(obj any) (any, error) {
	if o, ok := obj.(*metav1.PartialObjectMetadata); ok {
		o.ObjectMeta = metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name, UID: o.UID, ResourceVersion: o.ResourceVersion}
	}
	return obj, nil
}

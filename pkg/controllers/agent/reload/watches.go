package reload

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
)

// scope is what one informer covers. An empty namespace is all of them.
type scope struct{ kind, namespace string }

// watches runs an informer for each scope for as long as a user needs it.
type watches struct {
	build func(scope) cache.SharedIndexInformer
	// synced is told the users of an informer whose cache has filled.
	synced func(users ...string)

	mu      sync.RWMutex
	running map[scope]*watch
}

type watch struct {
	cache.SharedIndexInformer
	users sets.Set[string]
	stop  context.CancelFunc
}

// set makes these all the scopes that a user needs. The context must last as long as the controller.
func (w *watches) set(ctx context.Context, user string, needed sets.Set[scope]) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for s := range needed {
		if w.running[s] == nil {
			w.running[s] = w.start(ctx, s)
		}
		w.running[s].users.Insert(user)
	}
	for s, running := range w.running {
		if !needed.Has(s) && running.users.Delete(user).Len() == 0 {
			running.stop()
			delete(w.running, s)
		}
	}
}

func (w *watches) start(ctx context.Context, s scope) *watch {
	ctx, stop := context.WithCancel(ctx)
	started := &watch{SharedIndexInformer: w.build(s), users: sets.New[string](), stop: stop}
	// It fails only on an informer that has run. A kind that the cluster lacks is asked for again, in silence, until it comes.
	utilruntime.Must(started.SetWatchErrorHandlerWithContext(func(ctx context.Context, r *cache.Reflector, err error) {
		if !apierrors.IsNotFound(err) {
			cache.DefaultWatchErrorHandler(ctx, r, err)
		}
	}))
	go started.RunWithContext(ctx)
	go func() {
		if w.synced != nil && cache.WaitForCacheSync(ctx.Done(), started.HasSynced) {
			w.mu.RLock()
			defer w.mu.RUnlock()
			w.synced(started.users.UnsortedList()...)
		}
	}()
	return started
}

// store is nil if nobody needs the scope, and synced says that what it lacks does not exist.
func (w *watches) store(s scope) (store cache.Indexer, synced bool) {
	w.mu.RLock()
	running := w.running[s]
	w.mu.RUnlock()
	if running == nil {
		return nil, false
	}
	return running.GetIndexer(), running.HasSynced()
}

// notify has an informer keep what transform makes of each object, and tell of each one that comes, changes or goes.
func notify(informer cache.SharedIndexInformer, transform cache.TransformFunc, changed func(cache.ObjectName)) cache.SharedIndexInformer {
	onEvent := func(obj any) {
		if name, err := cache.DeletionHandlingObjectToName(obj); err == nil {
			changed(name)
		}
	}
	// Both fail only on an informer that has run.
	utilruntime.Must(informer.SetTransform(transform))
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: onEvent, DeleteFunc: onEvent, UpdateFunc: func(_, obj any) { onEvent(obj) }})
	utilruntime.Must(err)
	return informer
}

// cached returns an object of a store, which may be nil, or else nil.
func cached[T any](store cache.Store, namespace, name string) *T {
	if store == nil {
		return nil
	}
	obj, _, _ := store.GetByKey(cache.NewObjectName(namespace, name).String())
	typed, _ := obj.(*T)
	return typed
}

func byNamespace() cache.Indexers {
	return cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc}
}

// inNamespace returns a store's objects in one namespace.
func inNamespace[T any](store cache.Indexer, namespace string) (found []*T) {
	if store == nil {
		return nil
	}
	// It fails only on an index that was never added.
	objects, _ := store.ByIndex(cache.NamespaceIndex, namespace)
	for _, obj := range objects {
		found = append(found, obj.(*T))
	}
	return found
}

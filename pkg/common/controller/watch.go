package controller

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/tools/cache"
)

// Watch queues the keys of each object that an informer adds, changes or deletes, and waits for that informer's cache.
func Watch[T metav1.Object](c *Controller, informer cache.SharedInformer, keys func(T) []string) {
	WatchChanges(c, informer, keys, func(_, _ T) bool { return true })
}

// WatchChanges is Watch for the updates that matter alone. An update queues the keys of both the old and the new object.
func WatchChanges[T metav1.Object](c *Controller, informer cache.SharedInformer, keys func(T) []string, matters func(before, after T) bool) {
	Observe(c, informer, func(obj T) { c.Queue(keys(obj)...) }, func(before, after T) {
		if matters(before, after) {
			c.Queue(append(keys(before), keys(after)...)...)
		}
	})
}

// Observe hands an informer's events to a controller that does its own queueing, and waits for that informer's cache.
func Observe[T metav1.Object](c *Controller, informer cache.SharedInformer, addedOrDeleted func(T), updated func(before, after T)) {
	notify := func(obj any) {
		if tombstone, ok := obj.(cache.DeletedFinalStateUnknown); ok {
			obj = tombstone.Obj
		}
		if typed, ok := obj.(T); ok {
			addedOrDeleted(typed)
		}
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    notify,
		DeleteFunc: notify,
		UpdateFunc: func(oldObj, newObj any) {
			before, wasT := oldObj.(T)
			after, isT := newObj.(T)
			if wasT && isT {
				updated(before, after)
			}
		},
	})
	// It fails only on an informer that has stopped, which means that the process is shutting down.
	utilruntime.HandleError(err)
	c.WaitFor(informer)
}

// ByName keys an object by its name.
func ByName[T metav1.Object](obj T) []string { return []string{obj.GetName()} }

// ByNamespace keys an object by its namespace, which on a hub is the name of its cluster.
func ByNamespace[T metav1.Object](obj T) []string { return []string{obj.GetNamespace()} }

// ByNamespaceAndName keys an object as the informer's store does.
func ByNamespaceAndName[T metav1.Object](obj T) []string {
	return []string{cache.MetaObjectToName(obj).String()}
}

// StripManagedFields is an informer transform that drops what no controller reads and what is often half of an object.
func StripManagedFields(obj any) (any, error) {
	if object, ok := obj.(metav1.Object); ok {
		object.SetManagedFields(nil)
	}
	return obj, nil
}

package hubapi

import (
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/tools/cache"
)

// IndexBy makes an informer's index function from a typed one.
func IndexBy[T any](values func(T) []string) cache.IndexFunc {
	return func(obj any) ([]string, error) {
		if typed, ok := obj.(T); ok {
			return values(typed), nil
		}
		return nil, nil
	}
}

// ByIndex returns the objects that have a value in one of an informer's indexes.
func ByIndex[T any](informer cache.SharedIndexInformer, index, value string) []T {
	objects, err := informer.GetIndexer().ByIndex(index, value)
	// It fails only on an index that was never added.
	utilruntime.Must(err)
	return typed[T](objects)
}

// All returns all of an informer's objects.
func All[T any](informer cache.SharedIndexInformer) []T {
	return typed[T](informer.GetStore().List())
}

// Get returns one of an informer's objects by its key, or the zero value.
func Get[T any](informer cache.SharedIndexInformer, key string) T {
	obj, _, _ := informer.GetStore().GetByKey(key)
	object, _ := obj.(T)
	return object
}

func typed[T any](objects []any) []T {
	result := make([]T, 0, len(objects))
	for _, obj := range objects {
		if object, ok := obj.(T); ok {
			result = append(result, object)
		}
	}
	return result
}

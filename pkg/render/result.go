// Package render turns a release's snapshots into the objects that one cluster runs.
package render

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"
)

// Result is what one cluster runs of one addon. The caller owns the objects; the other slices and pointers are read-only.
type Result struct {
	// Namespace is where the addon's agent runs, and so where its registration Secrets and its Lease are.
	Namespace string
	// DefaultNamespace is for an object that names no namespace and whose kind only the cluster knows to be namespaced.
	DefaultNamespace string
	// Objects are in the order in which to apply them.
	Objects []*unstructured.Unstructured
	// PreDelete are the hooks to run to completion before the objects are removed.
	PreDelete []*unstructured.Unstructured
	// ManifestConfigs and DeleteOption are the template's, and follow their objects into another namespace.
	ManifestConfigs []workv1.ManifestConfigOption
	DeleteOption    *workv1.DeleteOption
	Executor        *workv1.ManifestWorkExecutor
	Registration    []addonv1alpha1.RegistrationSpec
}

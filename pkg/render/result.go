// Package render turns a release's snapshots into the objects that one cluster runs.
package render

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/helm"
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
	// SecretValues is a Secret, never applied, of the values that come from the hub's Secrets. It is nil if none does.
	SecretValues *unstructured.Unstructured

	// OfChart says that a chart made the objects, and only then is the rest set.
	OfChart bool
	// CRDs are those of the Objects that come from crds/.
	CRDs  []*unstructured.Unstructured
	Hooks []helm.Hook
}

// All returns the objects and the hooks.
func (r *Result) All() []*unstructured.Unstructured {
	all := slices.Concat(r.Objects, r.PreDelete)
	for _, hook := range r.Hooks {
		all = append(all, hook.Object)
	}
	return all
}

// Secrets are what messages about the result are to be cleared of, by the function Redact.
func (r *Result) Secrets() []*unstructured.Unstructured {
	secrets := slices.DeleteFunc(r.All(), func(obj *unstructured.Unstructured) bool { return obj.GroupVersionKind().GroupKind() != secretKind })
	if r.SecretValues != nil {
		secrets = append(secrets, r.SecretValues)
	}
	return secrets
}

// Redact masks the result's secret values in a message.
func (r *Result) Redact(message string) string { return Redact(message, r.Secrets()) }

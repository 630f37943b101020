// Package v1alpha1 holds Wheelwright's API types and the names that users' scripts depend on.
//
// +kubebuilder:object:generate=true
// +groupName=wheelwright.dev
package v1alpha1

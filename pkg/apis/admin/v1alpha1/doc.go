// Package v1alpha1 is the hub's aggregated API, through which addons are published, rolled back and their history read.
// Nothing of these types is stored. Each resource is cluster-scoped, and has an RBAC permission of its own.
//
// +kubebuilder:object:generate=true
// +groupName=admin.wheelwright.dev
package v1alpha1

import "k8s.io/apimachinery/pkg/runtime/schema"

// GroupName is the API group.
const GroupName = "admin.wheelwright.dev"

// SchemeGroupVersion is the group and version of this package's kinds.
var SchemeGroupVersion = schema.GroupVersion{Group: GroupName, Version: "v1alpha1"}

// The resources. The first three take create, revisions take get and list, and convergences take get.
const (
	Publications = "publications"
	Rollbacks    = "rollbacks"
	Actions      = "actions"
	Revisions    = "revisions"
	Convergences = "convergences"
)

// Limits of one request.
const (
	MaxObjects      = 2000
	MaxSummaryBytes = 1024
	MaxKeyBytes     = 256
	DefaultPageSize = 20
	MaxPageSize     = 100
)

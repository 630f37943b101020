package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	wheelwright "github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

// Publication asks for objects to be written and addons to be deleted, as one revision.
//
// +kubebuilder:object:root=true
type Publication struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   PublicationSpec `json:"spec,omitzero"`
	Status Outcome         `json:"status,omitzero"`
}

// Request is what every change says of itself.
type Request struct {
	// Expect is the revision that the change was made from: it is refused if an addon that it reaches has changed since.
	// 0 is the state before any revision. The default is the head.
	Expect *int64 `json:"expect,omitempty"`
	// IdempotencyKey makes a repeat of the request harmless.
	IdempotencyKey string `json:"idempotencyKey,omitempty"`
	// Summary goes into the history. The default says what changed.
	Summary string `json:"summary,omitempty"`
	// DryRun writes nothing at all. The query dryRun=All sets it too.
	DryRun bool `json:"dryRun,omitempty"`
	// Cluster asks for the diff of this cluster's rendered manifests too.
	Cluster string `json:"cluster,omitempty"`
}

// PublicationSpec is an edit. Each object replaces the one of its name, but for labels, annotations and a pause that others set.
type PublicationSpec struct {
	Request `json:",inline"`
	Objects []SourcedObject `json:"objects,omitempty"`
	// Namespace is for the namespaced objects that name none.
	Namespace string `json:"namespace,omitempty"`
	// Delete names addons. Each goes with its AddOnPolicy, and with the published configs that nothing else refers to.
	Delete []string `json:"delete,omitempty"`
	// Force writes objects that Argo CD, Flux or an AddOnRepo owns.
	Force bool `json:"force,omitempty"`
}

// SourcedObject is an object in either version of the addon API, and where it was read, for errors to name.
type SourcedObject struct {
	Source string               `json:"source,omitempty"`
	Object runtime.RawExtension `json:"object"`
}

// Rollback asks for one addon's earlier state to be published again.
//
// +kubebuilder:object:root=true
type Rollback struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   RollbackSpec `json:"spec,omitzero"`
	Status Outcome      `json:"status,omitzero"`
}

// RollbackSpec says how far back, where, and how fast.
type RollbackSpec struct {
	Request `json:",inline"`
	AddOn   string `json:"addon"`
	// To is a revision. The default is the addon's state before its last change.
	To int64 `json:"to,omitempty"`
	// Placement is one of the addon's, as namespace/name or, if no other has it, its name.
	Placement string `json:"placement,omitempty"`
	// Now skips pacing, windows, promotion, approvals and pause.
	Now bool `json:"now,omitempty"`
}

// Action puts its caller's name to a pause, resume, approval or retry that they have just made. It changes nothing.
//
// +kubebuilder:object:root=true
type Action struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   ActionSpec `json:"spec,omitzero"`
	Status Outcome    `json:"status,omitzero"`
}

// ActionSpec says what was done.
type ActionSpec struct {
	// Kind is pause, resume, approve or retry.
	Kind wheelwright.RevisionKind `json:"kind"`
	// AddOn is empty for a pause or resume of the fleet.
	AddOn string `json:"addon,omitempty"`
	// Summary goes into the history, and should say what was approved.
	Summary string `json:"summary,omitempty"`
}

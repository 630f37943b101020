// Package apply keeps sets of objects on a cluster as their owners want them: it applies, repairs, prunes and removes
// them, and says how each one fares.
package apply

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/health"
)

const (
	// ManagedLabel is the one mark on applied objects. Who holds an object is in the inventories, so that owners can
	// share one, and because a new annotation would raise a Deployment's generation.
	ManagedLabel = v1alpha1.GroupName + "/managed"
	// createdLabel is on a Namespace that was created here and that holds nothing that was left behind on purpose.
	createdLabel = v1alpha1.GroupName + "/created"

	fieldManager = "wheelwright"
)

var (
	namespaceKind = schema.GroupKind{Kind: "Namespace"}
	secretKind    = schema.GroupKind{Kind: "Secret"}
	configMapKind = schema.GroupKind{Kind: "ConfigMap"}
	claimKind     = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	podKind       = schema.GroupKind{Kind: "Pod"}
	jobKind       = schema.GroupKind{Group: "batch", Kind: "Job"}
	crdKind       = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// Owner is whatever wants a set of objects, such as an addon.
type Owner struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

func (o Owner) String() string { return o.Kind + " " + o.Name }

// Set is all that one owner wants. The applier does not change it.
type Set struct {
	// Objects are applied in this order, and removed in reverse.
	Objects []*unstructured.Unstructured
	// Namespace, if not empty, is created when it is missing.
	Namespace string
	// DefaultNamespace is for namespaced objects that name none. It is created when one needs it.
	DefaultNamespace string
	ManifestConfigs  []workv1.ManifestConfigOption
	DeleteOption     *workv1.DeleteOption
	Executor         *workv1.ManifestWorkExecutor
	// Attempt runs the Jobs and Pods again that failed under another one.
	Attempt string
	// HoldDrift leaves alone what others have changed or deleted. Changes to the set are still applied.
	HoldDrift bool
	// Plain follows OCM's contract for a ManifestWork: an object that fails holds up no other, every kind is deleted
	// unless it is orphaned, and owners that want different things of an object can still share it.
	Plain bool
	// Frozen only reads the objects, and prunes none.
	Frozen bool
	// OfChart follows Helm: the namespace that was created for the set stays, and fields that Helm set become ours.
	OfChart bool
}

func (s Set) check() *Error {
	if len(s.Objects) > MaxObjects {
		return &Error{Message: fmt.Sprintf("there are %d objects, over the limit of %d", len(s.Objects), MaxObjects)}
	}
	return nil
}

// Ref identifies an object, whatever its version.
type Ref struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

func (r Ref) is(kind schema.GroupKind) bool { return r.Group == kind.Group && r.Kind == kind.Kind }

// Result is how one object fares.
type Result struct {
	Ref
	// Resource is empty if the cluster does not serve the kind.
	Resource schema.GroupVersionResource
	// Applied is false if the object has an error, or waits for one before it.
	Applied bool
	Err     *Error
	// Live is the object on the cluster, or nil. It is read-only. Secrets, ConfigMaps and CRDs come without their bulk
	// unless Config has a rule that could read it.
	Live   *unstructured.Unstructured
	Config workv1.ManifestConfigOption
	Health health.Verdict
	// Running says that the object is a Job or a Pod that has not ended.
	Running bool
	// Complete says that its rule named Complete has held. It stays so when the object is gone.
	Complete bool
}

// Outcome is how a set fares.
type Outcome struct {
	// Results has one entry for each of the set's objects, in their order.
	Results []Result
	// Err is the first error, of an object or of the whole set. With one, nothing was pruned, unless the set is Plain.
	Err *Error
	// RecheckAfter, if not zero, is when to apply again even if nothing changes.
	RecheckAfter time.Duration
}

// Health is the worst health among the objects.
func (o Outcome) Health() health.Verdict {
	verdicts := make([]health.Verdict, len(o.Results))
	for i, result := range o.Results {
		verdicts[i] = result.Health
	}
	return health.Worst(verdicts...)
}

package addonregistration

import (
	"context"
	"slices"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/pkg/controllers/hub/hubapi"
	"github.com/wheelwright-ocm/wheelwright/pkg/registration"
)

const (
	// ocmTemplateLabel marks the RoleBindings that OCM's manager made for a template. They bind a group that holds the
	// addon on every cluster, so each goes as soon as the hub's own bindings stand in for it.
	ocmTemplateLabel = "open-cluster-management.io/addon-template-name"
	// sharedEvery makes one look at all of an addon's clusters serve many changes.
	sharedEvery = 2 * time.Second
)

// byOCMOwner keys a CurrentCluster binding, which has an owner, by its install. A SingleNamespace one serves all clusters.
func byOCMOwner(o metav1.Object) []string {
	addon := o.GetLabels()[addonv1alpha1.AddonLabelKey]
	if addon != "" && len(o.GetOwnerReferences()) == 0 {
		return []string{addon}
	}
	return keysOf(o.GetNamespace(), addon)
}

func (r *reconciler) queueShared(addon string) {
	if len(r.ocmBindings.cache.ByIndex(byInstall, addon)) > 0 {
		r.queue.QueueAfter(addon, sharedEvery)
	}
}

// retireShared deletes OCM's SingleNamespace bindings of an addon once no accepted cluster relies on them.
func (r *reconciler) retireShared(ctx context.Context, name string) error {
	if len(r.ocmBindings.cache.ByIndex(byInstall, name)) == 0 {
		return nil
	}
	for _, addon := range hubapi.All[*install](r.allInstalls) {
		if addon.Name != name || !r.accepted(addon.Namespace) {
			continue
		}
		due, err := r.entitlementOf(ctx, addon)
		wanted := registration.AddOn{Cluster: addon.Namespace, Name: name}.Bindings(due.specs, false)
		if !due.templated || slices.ContainsFunc(wanted, func(b *rbacv1.RoleBinding) bool { return r.bindings.cached(b) == nil }) {
			return err
		}
	}
	return r.ocmBindings.converge(ctx, registration.AddOn{Name: name})
}

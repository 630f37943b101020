package rollout

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/resolve"
)

// inheritedAnnotation lists the annotations that came from the cluster, so that they go when the cluster's do, and no others.
const inheritedAnnotation = v1alpha1.GroupName + "/inherited-annotations"

// Owner returns the reference by which an addon owns its objects on the hub.
func Owner(addon *addonv1alpha1.ClusterManagementAddOn) metav1.OwnerReference {
	return *metav1.NewControllerRef(addon, schema.GroupVersion(addonv1alpha1.GroupVersion).WithKind("ClusterManagementAddOn"))
}

// metadataEdit returns what gives a ManagedClusterAddOn its owner, finalizer and inherited annotations, or nil if it has them.
func (p *pass) metadataEdit(cluster *clusterv1.ManagedCluster, addon *addonv1alpha1.ManagedClusterAddOn) func(*addonv1alpha1.ManagedClusterAddOn) {
	owned := slices.ContainsFunc(addon.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == p.Addon.UID })
	finalized := !p.templated || slices.Contains(addon.Finalizers, v1alpha1.RemovalFinalizer)
	annotations := addon.Annotations
	if cluster != nil && !resolve.Manual(p.Addon) {
		annotations = inherit(cluster.Annotations, annotations)
	}
	if owned && finalized && maps.Equal(annotations, addon.Annotations) {
		return nil
	}
	owner := Owner(p.Addon)
	return func(addon *addonv1alpha1.ManagedClusterAddOn) {
		addon.Annotations = maps.Clone(annotations)
		if !finalized {
			addon.Finalizers = append(addon.Finalizers, v1alpha1.RemovalFinalizer)
		}
		if !owned {
			// One left by an earlier addon of this name would have the object collected.
			addon.OwnerReferences = slices.DeleteFunc(addon.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind == owner.Kind })
			owner.Controller = new(metav1.GetControllerOfNoCopy(addon) == nil)
			addon.OwnerReferences = append(addon.OwnerReferences, owner)
		}
	}
}

func inherit(cluster, addon map[string]string) map[string]string {
	var keys []string
	for key := range cluster {
		if strings.HasPrefix(key, addonv1alpha1.GroupName) {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 && addon[inheritedAnnotation] == "" {
		return addon
	}
	result := map[string]string{}
	maps.Copy(result, addon)
	for key := range strings.SplitSeq(addon[inheritedAnnotation], ",") {
		delete(result, key)
	}
	delete(result, inheritedAnnotation)
	for _, key := range keys {
		result[key] = cluster[key]
	}
	if len(keys) > 0 {
		slices.Sort(keys)
		result[inheritedAnnotation] = strings.Join(keys, ",")
	}
	return result
}

package work

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/health"
)

// Unsupported names a config of the cluster's own that the addon's manager does not say that it supports, if there is one.
func Unsupported(addon *addonv1alpha1.ManagedClusterAddOn) string {
	for _, config := range addon.Spec.Configs {
		if !slices.Contains(addon.Status.SupportedConfigs, config.ConfigGroupResource) {
			return fmt.Sprintf("the addon's manager does not support configs of the kind %s/%s", config.Group, config.Resource)
		}
	}
	return ""
}

// Progress says how far an addon that has a manager of its own has got, from the works that carry its labels.
func Progress(addon *addonv1alpha1.ManagedClusterAddOn, works []*workv1.ManifestWork) health.Verdict {
	if waitsFor := awaited(addon, works); waitsFor != "" {
		return health.Verdict{State: health.Progressing, Message: waitsFor}
	}
	return ready
}

func awaited(addon *addonv1alpha1.ManagedClusterAddOn, works []*workv1.ManifestWork) string {
	host, conditions := addon.Annotations[addonv1alpha1.HostingClusterNameAnnotationKey], addon.Status.Conditions
	due := []string{addonv1alpha1.ManagedClusterAddOnManifestApplied}
	if host != "" {
		due = append(due, addonv1alpha1.ManagedClusterAddOnHostingManifestApplied)
	}
	for _, conditionType := range due {
		if meta.FindStatusCondition(conditions, conditionType) == nil {
			return "waiting for the addon's manager to report " + conditionType
		}
	}
	hashes := configHashes(addon)
	if slices.Contains(slices.Collect(maps.Values(hashes)), "") {
		return "waiting for the addon's manager to hash its configs"
	}

	works = slices.DeleteFunc(slices.Clone(works), func(w *workv1.ManifestWork) bool {
		_, hosted := w.Labels[addonv1alpha1.AddonNamespaceLabelKey]
		return strings.HasPrefix(w.Name, hookName(addon.Name)) || hosted && w.Namespace != host
	})
	if len(works) == 0 {
		return "waiting for the addon's manager to write its works"
	}
	for _, w := range works {
		title := ref{kind: "ManifestWork", namespace: w.Namespace, name: w.Name}
		available := meta.FindStatusCondition(w.Status.Conditions, workv1.WorkAvailable)
		switch {
		case !madeFrom(w, hashes):
			return title.String() + ": waiting for the addon's manager to give it these configs"
		case !Current(w):
			return title.String() + ": " + notApplied
		case !meta.IsStatusConditionTrue(w.Status.Conditions, workv1.WorkApplied):
			return title.String() + ": the klusterlet cannot apply it, and its status says why"
		case available == nil || available.Status != metav1.ConditionTrue || available.ObservedGeneration != w.Generation:
			return title.String() + ": waiting for its objects to exist"
		}
	}
	if available := meta.FindStatusCondition(conditions, addonv1alpha1.ManagedClusterAddOnConditionAvailable); available != nil && available.Status == metav1.ConditionFalse {
		return "the addon is not available: " + available.Message
	}
	return ""
}

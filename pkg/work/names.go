package work

import (
	"encoding/json"
	"maps"
	"strconv"
	"strings"

	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"
)

func deployPrefix(addon string) string { return "addon-" + addon + "-deploy-" }

func hookName(addon string) string { return "addon-" + addon + "-pre-delete" }

func chartHookPrefix(addon string) string { return "addon-" + addon + "-hooks-" }

// IsPreDelete tells, among the works of hooks, a template's from a chart's.
func IsPreDelete(w *workv1.ManifestWork) bool {
	return w.Name == hookName(w.Labels[addonv1alpha1.AddonLabelKey])
}

func numbered(name, prefix string) bool {
	index, found := strings.CutPrefix(name, prefix)
	_, err := strconv.Atoi(index)
	return found && err == nil
}

// Sort tells the works that run an addon from those that run its hooks, and drops any other.
func Sort(addon string, works []*workv1.ManifestWork) (deploy, hooks []*workv1.ManifestWork) {
	for _, w := range works {
		if numbered(w.Name, deployPrefix(addon)) {
			deploy = append(deploy, w)
		} else if w.Name == hookName(addon) || numbered(w.Name, chartHookPrefix(addon)) {
			hooks = append(hooks, w)
		}
	}
	return deploy, hooks
}

// configHashes is what OCM's annotation on a work says of the configs that the work was made from.
func configHashes(addon *addonv1alpha1.ManagedClusterAddOn) map[string]string {
	hashes := map[string]string{}
	for _, ref := range addon.Status.ConfigReferences {
		if config := ref.DesiredConfig; config != nil {
			kind := strings.TrimSuffix(ref.Resource+"."+ref.Group, ".")
			hashes[kind+"/"+config.Namespace+"/"+config.Name] = config.SpecHash
		}
	}
	return hashes
}

// madeFrom says whether a work was made from the configs with these hashes.
func madeFrom(w *workv1.ManifestWork, hashes map[string]string) bool {
	var annotated map[string]string
	if text, found := w.Annotations[workv1.ManifestConfigSpecHashAnnotationKey]; found && json.Unmarshal([]byte(text), &annotated) != nil {
		return false
	}
	return maps.Equal(annotated, hashes)
}

// Package resolve works out which configs an addon has by default, on a placement and on a cluster.
package resolve

import (
	"cmp"
	"fmt"
	"slices"

	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	addonv1beta1 "open-cluster-management.io/api/addon/v1beta1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

// Defaults returns the addon's default configs in spec order.
func Defaults(addon *addonv1alpha1.ClusterManagementAddOn) []addonv1alpha1.AddOnConfig {
	var configs []addonv1alpha1.AddOnConfig
	for _, supported := range addon.Spec.SupportedConfigs {
		if d := supported.DefaultConfig; d != nil && d.Name != "" && d.Name != addonv1beta1.ReservedNoDefaultConfigName {
			configs = append(configs, addonv1alpha1.AddOnConfig{ConfigGroupResource: supported.ConfigGroupResource, ConfigReferent: *d})
		}
	}
	return configs
}

// Survives is the one rule for placements and for clusters: overrides replace, whole, each kind of config that they name.
// But AddOnCharts are layers, which add up; and charts and templates replace each other.
func Survives(kind addonv1alpha1.ConfigGroupResource, overrides []addonv1alpha1.AddOnConfig) bool {
	switch kind {
	case v1alpha1.ChartResource:
		return !Names(overrides, v1alpha1.TemplateResource)
	case v1alpha1.TemplateResource:
		return !Names(overrides, kind) && !Names(overrides, v1alpha1.ChartResource)
	default:
		return !Names(overrides, kind)
	}
}

// Override returns what Survives of the base, and the overrides. The result is sorted by group and resource, keeps the
// given order within a kind, and has no duplicates.
func Override(base, overrides []addonv1alpha1.AddOnConfig) []addonv1alpha1.AddOnConfig {
	var configs []addonv1alpha1.AddOnConfig
	for _, config := range base {
		if Survives(config.ConfigGroupResource, overrides) {
			configs = append(configs, config)
		}
	}
	for _, config := range overrides {
		if !slices.Contains(configs, config) {
			configs = append(configs, config)
		}
	}
	slices.SortStableFunc(configs, func(a, b addonv1alpha1.AddOnConfig) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource))
	})
	return configs
}

// CheckOverride refuses what a cluster's own configs may not name: through it, rights in one cluster's namespace would
// reach the Secrets of another namespace.
func CheckOverride(cluster string, config addonv1alpha1.AddOnConfig) error {
	if kind, _ := KindOf(config.ConfigGroupResource); kind.Assembled && config.Namespace != cluster {
		return fmt.Errorf("a cluster's own %s must be in its namespace, %s, and %s is not", kind.Name, cluster, Describe(config))
	}
	return nil
}

// OnPlacement returns the configs of the placement with this namespace/name: the defaults, if the addon does not list it.
func OnPlacement(addon *addonv1alpha1.ClusterManagementAddOn, placement string) []addonv1alpha1.AddOnConfig {
	var overrides []addonv1alpha1.AddOnConfig
	for _, listed := range Placements(addon) {
		if PlacementName(listed.PlacementRef) == placement {
			overrides = listed.Configs
		}
	}
	return Override(Defaults(addon), overrides)
}

// Lanes names each part of the fleet that is paced alone: the addon's placements or, if it has none, the one with no name.
func Lanes(addon *addonv1alpha1.ClusterManagementAddOn) []string {
	if Manual(addon) {
		return []string{""}
	}
	var names []string
	for _, placement := range Placements(addon) {
		names = append(names, PlacementName(placement.PlacementRef))
	}
	return names
}

// Names says whether any of the configs is of that kind.
func Names(configs []addonv1alpha1.AddOnConfig, kind addonv1alpha1.ConfigGroupResource) bool {
	return slices.ContainsFunc(configs, func(c addonv1alpha1.AddOnConfig) bool { return c.ConfigGroupResource == kind })
}

// Placements returns the placements that the addon is installed by: none under the Manual strategy.
func Placements(addon *addonv1alpha1.ClusterManagementAddOn) []addonv1alpha1.PlacementStrategy {
	if Manual(addon) {
		return nil
	}
	return addon.Spec.InstallStrategy.Placements
}

// Manual says that only people install and remove the addon.
func Manual(addon *addonv1alpha1.ClusterManagementAddOn) bool {
	return addon.Spec.InstallStrategy.Type != addonv1alpha1.AddonInstallStrategyPlacements
}

// SelfManaged says that the addon's own manager installs and upgrades it.
func SelfManaged(addon *addonv1alpha1.ClusterManagementAddOn) bool {
	lifecycle, set := addon.Annotations[addonv1alpha1.AddonLifecycleAnnotationKey]
	return set && lifecycle != addonv1alpha1.AddonLifecycleAddonManagerAnnotationValue
}

// Renders says that a kind of config holds an addon's manifests: it is a template or a chart.
func Renders(kind addonv1alpha1.ConfigGroupResource) bool {
	return kind == v1alpha1.TemplateResource || kind == v1alpha1.ChartResource
}

// Templated says that Wheelwright renders the addon, from a template or a chart. Any other addon has a manager of its
// own that writes its works.
func Templated(addon *addonv1alpha1.ClusterManagementAddOn) bool {
	return slices.ContainsFunc(addon.Spec.SupportedConfigs, func(c addonv1alpha1.ConfigMeta) bool {
		return Renders(c.ConfigGroupResource)
	}) || slices.ContainsFunc(Placements(addon), func(p addonv1alpha1.PlacementStrategy) bool {
		return Names(p.Configs, v1alpha1.TemplateResource) || Names(p.Configs, v1alpha1.ChartResource)
	})
}

// Referenced returns every config that the addon's own spec names.
func Referenced(addon *addonv1alpha1.ClusterManagementAddOn) []addonv1alpha1.AddOnConfig {
	configs := Defaults(addon)
	for _, placement := range Placements(addon) {
		configs = append(configs, placement.Configs...)
	}
	return configs
}

// PlacementName is how a placement is written in messages, seals and an AddOnRollout.
func PlacementName(ref addonv1alpha1.PlacementRef) string {
	return ref.Namespace + "/" + ref.Name
}

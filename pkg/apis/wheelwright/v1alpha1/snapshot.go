package v1alpha1

import (
	"encoding/json"

	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
)

// Snapshot is one config's content at one moment. It is stored in Secrets and is not an API object.
//
// +kubebuilder:object:generate=false
type Snapshot struct {
	addonv1alpha1.ConfigGroupResource `json:",inline"`
	// Content is the config as JSON, less apiVersion, kind, metadata and status: for a template, {"spec":{…}}.
	Content json.RawMessage `json:"content"`
}

// Snapshots returns the names of the release's snapshots, in order. The release may be nil.
func (r *Release) Snapshots() []string {
	if r == nil {
		return nil
	}
	// Those of ConfigMaps and Secrets come last, because they take precedence.
	var names, last []string
	archive := r.Chart().Archive
	for _, config := range r.Configs {
		if config.ConfigGroupResource == ChartResource && archive != "" {
			names, archive = append(names, archive), ""
		}
		switch {
		case config.Snapshot == "":
		case config.Group == "":
			last = append(last, config.Snapshot)
		default:
			names = append(names, config.Snapshot)
		}
	}
	return append(names, last...)
}

// Chart returns the last chart that any of the release's layers has, or the zero value.
func (r *Release) Chart() (chart ReleaseChart) {
	for _, config := range r.Configs {
		if config.Chart != (ReleaseChart{}) {
			chart = config.Chart
		}
	}
	return chart
}

// Snapshots returns the names of those that the addon's placements want, or could go back to.
func (s *AddOnRolloutStatus) Snapshots() []string {
	var names []string
	for _, placement := range s.Placements {
		names = append(append(names, placement.Release.Snapshots()...), placement.LastKnownGood.Snapshots()...)
	}
	return names
}

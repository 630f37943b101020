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

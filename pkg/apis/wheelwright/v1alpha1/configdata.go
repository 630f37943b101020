package v1alpha1

import (
	"encoding/json"

	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
)

// Marks on a Secret or ConfigMap of the hub.
const (
	// ConfigLabel, "true", lets addons use it. The hub reads no other as a config.
	ConfigLabel = GroupName + "/addon-config"
	// UseAsAnnotation says what an addon that names it as a config gets: UseAsVariables, if it is not there.
	UseAsAnnotation = GroupName + "/use-as"
	// NameOnClusterAnnotation is its name on the clusters under UseAsObject, if that is not its name on the hub.
	NameOnClusterAnnotation = GroupName + "/name-on-cluster"
)

// Values of UseAsAnnotation.
const (
	// UseAsVariables makes each key a variable.
	UseAsVariables = "variables"
	// UseAsValues makes the keys a layer of a chart's values.
	UseAsValues = "values"
	// UseAsObject delivers a copy to the addon's namespace.
	UseAsObject = "object"
)

// ConfigDataResource is the kind of snapshot whose content is a ConfigData.
var ConfigDataResource = addonv1alpha1.ConfigGroupResource{Group: GroupName, Resource: "configdata"}

// ConfigDataFormat is the version of ConfigData. A reader refuses any other.
const ConfigDataFormat = 1

// ConfigData is what a Secret or ConfigMap adds to a release, unless that is a ChartLayer.
//
// +kubebuilder:object:generate=false
type ConfigData struct {
	Format int `json:"format"`
	// Variables replace those of the same names before them. No placeholder is looked for in them.
	Variables map[string]string `json:"variables,omitempty"`
	// Object is a manifest with no namespace, in which nothing is substituted.
	Object json.RawMessage `json:"object,omitempty"`
	// Secret says that they come from a Secret.
	Secret bool `json:"secret,omitempty"`
}

package v1alpha1

import (
	"encoding/json"

	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
)

// A chart addon's snapshots are, in order: any AddOnDeploymentConfig, one ChartArchive, a ChartLayer for each of its
// AddOnCharts, those of any ConfigMaps and Secrets, and any cluster values.
var (
	// ChartResource is the config kind AddOnChart. No release has a snapshot of this kind.
	ChartResource = addonv1alpha1.ConfigGroupResource{Group: GroupName, Resource: "addoncharts"}
	// ChartArchiveResource is the kind of snapshot whose content is a ChartArchive.
	ChartArchiveResource = addonv1alpha1.ConfigGroupResource{Group: GroupName, Resource: "chartarchives"}
	// ChartLayerResource is the kind of snapshot whose content is a ChartLayer.
	ChartLayerResource = addonv1alpha1.ConfigGroupResource{Group: GroupName, Resource: "chartlayers"}
)

const (
	// ChartFormat is the version of ChartArchive and ChartLayer. A reader refuses any other.
	ChartFormat = 1
	// MaxChartBytes limits a chart's archive, as it is compressed.
	MaxChartBytes = 16 << 20
)

// ChartArchive is a chart as its source served it.
//
// +kubebuilder:object:generate=false
type ChartArchive struct {
	Format int `json:"format"`
	// Archive is the gzipped tar.
	Archive []byte `json:"archive"`
}

// ChartLayer is what one AddOnChart adds to a release.
//
// +kubebuilder:object:generate=false
type ChartLayer struct {
	Format int `json:"format"`
	// ReleaseName and Namespace, where they are set, replace those of the layers before.
	ReleaseName string `json:"releaseName,omitempty"`
	Namespace   string `json:"namespace,omitempty"`
	// Values are merged in order over those of the layers before, as Helm merges the files of --values.
	Values []ChartValues `json:"values,omitempty"`
}

// ChartValues is one file of values.
//
// +kubebuilder:object:generate=false
type ChartValues struct {
	// Values is a JSON object.
	Values json.RawMessage `json:"values"`
	// Secret says that they come from a Secret: no variable is substituted in them, and no message may quote them.
	Secret bool `json:"secret,omitempty"`
}

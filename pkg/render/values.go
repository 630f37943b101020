package render

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

const valuesFormat = 1

// clusterValues is the content of a snapshot of the kind v1alpha1.ClusterValuesResource.
type clusterValues struct {
	Format           int                         `json:"format"`
	Labels           map[string]string           `json:"labels,omitempty"`
	Claims           map[string]string           `json:"claims,omitempty"`
	Registries       []addonv1alpha1.ImageMirror `json:"registries,omitempty"`
	InstallNamespace string                      `json:"installNamespace,omitempty"`
	KubeVersion      string                      `json:"kubeVersion,omitempty"`
}

// ClusterValues returns what rendering this release takes from a cluster's own objects, and nothing else, so that only
// a change that matters makes a new release. It is nil when there is nothing. The addon may be nil.
func (r *Release) ClusterValues(cluster *clusterv1.ManagedCluster, addon *addonv1alpha1.ManagedClusterAddOn) (*v1alpha1.Snapshot, error) {
	registries, err := r.clusterRegistries(cluster)
	if err != nil {
		return nil, err
	}
	var namespace string
	if addon != nil && r.template.usesDefaultNamespace && r.config.spec.AgentInstallNamespace == "" {
		namespace = addon.Spec.InstallNamespace //nolint:staticcheck // deprecated, but clusteradm addon enable sets it
	}
	if namespace == defaultNamespace {
		namespace = ""
	}
	var version string
	if r.chart != nil && r.chart.usesKubeVersion {
		version = cluster.Status.Version.Kubernetes
	}
	if len(r.needs) == 0 && len(registries) == 0 && namespace == "" && version == "" {
		return nil, nil
	}

	values := clusterValues{valuesFormat, map[string]string{}, map[string]string{}, registries, namespace, version}
	for _, ref := range r.needs {
		value, found := readCluster(cluster, ref)
		if !found {
			return nil, fmt.Errorf("the cluster has no %s, which the addon uses", ref)
		}
		// A chart may execute its values as templates, and write them into YAML unquoted.
		if r.chart != nil && (strings.Contains(value, "{{") || strings.ContainsFunc(value, func(c rune) bool { return !unicode.IsPrint(c) })) {
			return nil, fmt.Errorf("the cluster's %s has a line break, a control character or {{, which a chart would not keep as text", ref)
		}
		values.of(ref.source)[ref.name] = value
	}
	content, err := json.Marshal(values)
	if err != nil {
		return nil, err
	}
	return &v1alpha1.Snapshot{ConfigGroupResource: v1alpha1.ClusterValuesResource, Content: content}, nil
}

func (r *Release) clusterRegistries(cluster *clusterv1.ManagedCluster) ([]addonv1alpha1.ImageMirror, error) {
	annotation := cluster.Annotations[clusterv1.ClusterImageRegistriesAnnotationKey]
	if annotation == "" || !r.template.hasPods || len(r.config.spec.Registries) > 0 {
		return nil, nil
	}
	var parsed struct {
		Registries []addonv1alpha1.ImageMirror `json:"registries"`
	}
	if err := json.Unmarshal([]byte(annotation), &parsed); err != nil {
		return nil, fmt.Errorf("the cluster's annotation %s: %w", clusterv1.ClusterImageRegistriesAnnotationKey, withoutValues(err))
	}
	return parsed.Registries, nil
}

func readCluster(cluster *clusterv1.ManagedCluster, ref reference) (value string, found bool) {
	if ref.source == label {
		value, found = cluster.Labels[ref.name]
		return value, found
	}
	claims := cluster.Status.ClusterClaims
	if i := slices.IndexFunc(claims, func(c clusterv1.ManagedClusterClaim) bool { return c.Name == ref.name }); i >= 0 {
		return claims[i].Value, true
	}
	return "", false
}

func (v *clusterValues) of(s source) map[string]string {
	if s == label {
		return v.Labels
	}
	return v.Claims
}

func parseValues(content json.RawMessage) (*clusterValues, error) {
	values := &clusterValues{}
	if err := decode(content, values); err != nil {
		return nil, err
	}
	return values, CheckFormat(values.Format, valuesFormat)
}

// CheckFormat refuses what is stored in another format than the known one.
func CheckFormat(stored, known int) error {
	if stored != known {
		return fmt.Errorf("format %d is not the one that this version reads (%d): upgrade it", stored, known)
	}
	return nil
}

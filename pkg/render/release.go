package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

// Limits of one release.
const (
	// MaxObjects bounds a template's manifests, and each list of rules about them.
	MaxObjects = 2000
	// MaxBytes bounds the rendered objects together, counted about as JSON would.
	MaxBytes = 32 << 20
	// MaxContainers bounds the containers of one pod, init containers included.
	MaxContainers = 100
	// MaxRegistrations bounds a template's registrations.
	MaxRegistrations = 32
)

var errTooLarge = fmt.Errorf("the addon is over the rendered size limit of %d MiB", MaxBytes>>20)

// Release is a parsed set of snapshots. It never changes, so it is safe for concurrent use.
type Release struct {
	// template, for a chart, has no manifests: it says only what the chart's values take from a cluster.
	template *template
	chart    *chart
	config   *config
	data     hubData
	// needs are the labels and claims that the template names, itself or through a variable.
	needs []reference
	// values is nil until a snapshot gives them.
	values *clusterValues
}

// Parse reads a release: a template or a chart with its layers, optionally an AddOnDeploymentConfig, and optionally one
// cluster's values. Of several templates or configs the last wins whole, as in OCM.
func Parse(snapshots []v1alpha1.Snapshot) (*Release, error) {
	var templateContent, archive json.RawMessage
	config := v1alpha1.Snapshot{ConfigGroupResource: v1alpha1.DeploymentConfigResource, Content: json.RawMessage("{}")}
	var rest []v1alpha1.Snapshot
	for _, s := range snapshots {
		switch s.ConfigGroupResource {
		case v1alpha1.TemplateResource:
			templateContent = s.Content
		case v1alpha1.DeploymentConfigResource:
			config = s
		case v1alpha1.ChartArchiveResource:
			archive = s.Content
		case v1alpha1.ClusterValuesResource, v1alpha1.ChartLayerResource, v1alpha1.ConfigDataResource:
			rest = append(rest, s)
		default:
			return nil, fmt.Errorf("a template addon cannot use a config of the kind %s", kindOf(s))
		}
	}

	r := &Release{}
	var err error
	switch {
	case templateContent != nil && archive != nil:
		return nil, errTemplateAndChart
	case archive != nil:
		if r.chart, err = parseArchive(archive); err != nil {
			return nil, fmt.Errorf("AddOnChart: %w", err)
		}
		r.template = r.chart.compile()
	case templateContent == nil:
		return nil, errors.New("the addon's configs have no AddOnTemplate, and no AddOnChart with a source")
	default:
		if r.template, err = parseTemplate(templateContent); err != nil {
			return nil, fmt.Errorf("AddOnTemplate: %w", err)
		}
	}
	for _, s := range append([]v1alpha1.Snapshot{config}, rest...) {
		if r, err = r.With(s); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// With is Parse with one more snapshot: an AddOnDeploymentConfig, a chart's layer, the data of a Secret or ConfigMap, or one
// cluster's values as ClusterValues made them. The result shares r's template, and r stays as it is.
func (r *Release) With(s v1alpha1.Snapshot) (*Release, error) {
	if s.ConfigGroupResource == v1alpha1.ChartLayerResource {
		return r.withLayer(s.Content)
	}
	if s.ConfigGroupResource == v1alpha1.ConfigDataResource {
		return r.withData(s.Content)
	}
	if s.ConfigGroupResource != v1alpha1.DeploymentConfigResource {
		return r.withValues(s)
	}
	with := *r
	var err error
	if with.config, err = parseConfig(s.Content); err != nil {
		return nil, fmt.Errorf("AddOnDeploymentConfig: %w", err)
	}
	if r.chart != nil {
		// Moving a chart's objects would break what they say of each other.
		with.config.spec.AgentInstallNamespace = ""
	}
	with.needs = with.clusterReferences()
	return &with, nil
}

func (r *Release) withValues(values v1alpha1.Snapshot) (*Release, error) {
	if values.ConfigGroupResource != v1alpha1.ClusterValuesResource {
		return nil, fmt.Errorf("a config of the kind %s is not a cluster's values", kindOf(values))
	}
	if r.values != nil {
		return nil, errors.New("a release has at most one set of cluster values")
	}
	with := *r
	var err error
	if with.values, err = parseValues(values.Content); err != nil {
		return nil, fmt.Errorf("the cluster's values: %w", err)
	}
	return &with, nil
}

// Registration is the Registration of every Result, for those who need nothing else. It is read-only.
func (r *Release) Registration() []addonv1alpha1.RegistrationSpec {
	return r.template.spec.Registration
}

// usedVariables are the variables that reach an object, by name.
func (r *Release) usedVariables(yield func(string, text) bool) {
	for _, name := range r.template.variables {
		value, found := r.config.variables[name]
		if own, overridden := r.data.variables[name]; overridden {
			value, found = text{raw: own.value}, true
		}
		if found && !yield(name, value) {
			return
		}
	}
}

func (r *Release) clusterReferences() []reference {
	needs := slices.Clone(r.template.clusterReferences)
	for _, value := range r.usedVariables {
		for _, p := range value.placeholders {
			needs = append(needs, p.reference)
		}
	}
	slices.SortFunc(needs, reference.compare)
	return slices.Compact(needs)
}

func kindOf(s v1alpha1.Snapshot) schema.GroupResource {
	return schema.GroupResource{Group: s.Group, Resource: s.Resource}
}

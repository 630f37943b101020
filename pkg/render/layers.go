package render

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/helm"
)

var errTemplateAndChart = errors.New("an addon cannot have both an AddOnTemplate and an AddOnChart")

// chart is an archive with the layers so far.
type chart struct {
	*helm.Chart
	name, namespace string
	// values are merged before their placeholders are read, so a cluster needs no label for one that was overridden.
	values          map[string]any
	root            node
	secrets         []string
	usesKubeVersion bool
	// overLimit counts the previews that were.
	overLimit *atomic.Int32
}

// secretText is a string in which no placeholder is looked for.
type secretText string

func parseArchive(content json.RawMessage) (*chart, error) {
	var archive v1alpha1.ChartArchive
	if err := decode(content, &archive); err != nil {
		return nil, err
	}
	if err := CheckFormat(archive.Format, v1alpha1.ChartFormat); err != nil {
		return nil, err
	}
	loaded, err := helm.Load(archive.Archive)
	if err != nil {
		return nil, err
	}
	return &chart{Chart: loaded, values: map[string]any{}, usesKubeVersion: loaded.UsesKubeVersion}, nil
}

func (r *Release) withLayer(content json.RawMessage) (*Release, error) {
	if r.chart == nil {
		return nil, errors.New("a template takes no chart values, such as those of an AddOnChart, or of a Secret or ConfigMap that is used as values")
	}
	with, c := *r, *r.chart
	if err := c.add(content); err != nil {
		return nil, fmt.Errorf("AddOnChart: %w", err)
	}
	with.chart, with.template = &c, c.compile()
	with.needs = with.clusterReferences()
	return &with, nil
}

func (c *chart) add(content json.RawMessage) error {
	var layer v1alpha1.ChartLayer
	if err := decode(content, &layer); err != nil {
		return err
	}
	c.name, c.namespace, c.secrets = cmp.Or(layer.ReleaseName, c.name), cmp.Or(layer.Namespace, c.namespace), slices.Clip(c.secrets)
	for _, file := range layer.Values {
		var values map[string]any
		if err := decode(file.Values, &values); err != nil {
			return fmt.Errorf("values: %w", err)
		}
		if file.Secret {
			c.seal(values)
		}
		c.values = merge(c.values, values)
		c.usesKubeVersion = c.usesKubeVersion || bytes.Contains(file.Values, []byte("KubeVersion"))
	}
	return CheckFormat(layer.Format, v1alpha1.ChartFormat)
}

// seal makes a secretText of each string in a value, in place.
func (c *chart) seal(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			value[key] = c.seal(item)
		}
	case []any:
		for i, item := range value {
			value[i] = c.seal(item)
		}
	case int64:
		c.secrets = append(c.secrets, strconv.FormatInt(value, 10))
	case string:
		c.secrets = append(c.secrets, value)
		return secretText(value)
	}
	return value
}

// merge changes neither map. As with Helm's --values, a null stays, to remove the chart's own default.
func merge(base, over map[string]any) map[string]any {
	merged := maps.Clone(base)
	for key, value := range over {
		below, isMap := merged[key].(map[string]any)
		if above, bothMaps := value.(map[string]any); isMap && bothMaps {
			value = merge(below, above)
		}
		merged[key] = value
	}
	return merged
}

// compile finds the placeholders in the values, and returns what the release takes from a cluster.
func (c *chart) compile() *template {
	var found compiler
	c.root, c.overLimit = found.compile(c.values), &atomic.Int32{}
	t := &template{hasPods: true, usesDefaultNamespace: c.namespace == ""}
	t.note(found.references)
	return t
}

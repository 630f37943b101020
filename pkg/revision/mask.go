package revision

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/render"
)

var (
	sensitiveName = regexp.MustCompile(`(?i)(password|passwd|passphrase|secret|token|credentials?|(api|access|private|secret|license|signing|encryption)[_.-]?key|^checksum/.*)$`)
	urlPassword   = regexp.MustCompile(`(://[^\s/:@]*:)[^\s/@]+@`)
)

// Mask hides secret values: those of Secrets wherever else they turn up, those under a name such as password, and those
// of variables and a chart's values, unless they are known to go into no Secret.
type Mask struct {
	values render.Masker
	// plainValues are the chart values that may be shown.
	plainValues                     sets.Set[string]
	variables                       map[string][]string
	secretVariables, plainVariables sets.Set[string]
	replace                         func(string) string
}

// NewMask learns what is secret from objects that belong together, at any depth.
func NewMask(objects ...map[string]any) *Mask { return Evidence{Objects: objects}.Mask() }

// Mask learns what is secret from all of the evidence.
func (e Evidence) Mask() *Mask {
	m := &Mask{
		plainValues: plainValues(e.Renderings),
		variables:   map[string][]string{}, secretVariables: sets.New[string](), plainVariables: sets.New[string](),
	}
	for _, object := range e.Objects {
		m.learn("", object)
	}
	for _, s := range e.Snapshots {
		m.learnSnapshot(s)
	}
	for name, values := range m.variables {
		if m.secretVariables.Has(name) || sensitiveName.MatchString(name) {
			for _, value := range values {
				m.values.Add(value)
			}
		}
	}
	m.replace = m.values.With(adminv1alpha1.Hidden)
	return m
}

func (m *Mask) learnSnapshot(s v1alpha1.Snapshot) {
	switch s.ConfigGroupResource {
	case v1alpha1.ChartArchiveResource:
	case v1alpha1.ChartLayerResource:
		layerLeaves(s, func(key string, leaf any, secret bool) {
			if _, isSwitch := leaf.(bool); secret && !isSwitch {
				m.values.AddStrictly(fmt.Sprint(leaf))
			} else {
				m.learnChartValue(key, leaf)
			}
		})
	case v1alpha1.ConfigDataResource:
		m.learnData(s.Content)
	default:
		var object map[string]any
		// The hub wrote it, so it decodes.
		_ = json.Unmarshal(s.Content, &object)
		m.learn("", object)
	}
}

// learnData has content that the hub wrote, and that so decodes.
func (m *Mask) learnData(content json.RawMessage) {
	var data v1alpha1.ConfigData
	var secret corev1.Secret
	if _ = json.Unmarshal(content, &data); data.Secret && json.Unmarshal(data.Object, &secret) == nil {
		for _, value := range secret.Data {
			m.values.AddStrictly(string(value))
		}
	}
	for name, value := range data.Variables {
		if m.variables[name] = append(m.variables[name], value); data.Secret {
			m.values.AddStrictly(value)
		}
	}
}

func (m *Mask) learnChartValue(_ string, leaf any) {
	if text := fmt.Sprint(leaf); !m.plainValues.Has(text) {
		m.values.Add(text)
		m.secretVariables.Insert(render.Variables(text)...)
	}
}

// chartValues returns an AddOnChart's inline values.
func chartValues(object map[string]any) (values any, has bool) {
	spec, _ := object["spec"].(map[string]any)
	return spec["values"], object["kind"] == ChartKind && spec["values"] != nil
}

func isSecretData(object map[string]any, key string) bool {
	return object["kind"] == "Secret" && (key == "data" || key == "stringData")
}

func isVariable(key string, item map[string]any) (name string, is bool) {
	name, _ = item["name"].(string)
	return name, key == "customizedVariables"
}

func (m *Mask) learn(key string, value any) {
	switch v := value.(type) {
	case string:
		m.plainVariables.Insert(render.Variables(v)...)
	case []any:
		for _, item := range v {
			m.learn(key, item)
		}
	case map[string]any:
		if name, is := isVariable(key, v); is {
			text, _ := v["value"].(string)
			m.variables[name] = append(m.variables[name], text)
		}
		if values, has := chartValues(v); has {
			leaves("", values, m.learnChartValue)
		}
		for field, inner := range v {
			if data, ok := inner.(map[string]any); ok && isSecretData(v, field) {
				m.learnSecret(data)
			} else {
				m.learn(field, inner)
			}
		}
	}
}

func (m *Mask) learnSecret(data map[string]any) {
	for _, value := range data {
		text, _ := value.(string)
		// A placeholder is no secret, and other objects may have the same one.
		if variables := render.Variables(text); len(variables) > 0 {
			m.secretVariables.Insert(variables...)
		} else {
			m.values.Add(text)
		}
	}
}

// Text masks the secret values in a message.
func (m *Mask) Text(text string) string {
	if text = m.replace(text); !strings.Contains(text, "://") {
		return text
	}
	return urlPassword.ReplaceAllString(text, "${1}"+adminv1alpha1.Hidden+"@")
}

// hidden compares as its value does, so that a diff shows where a secret changed, and prints as something else.
type hidden struct {
	value any
	shown string
}

func (h hidden) MarshalJSON() ([]byte, error) { return json.Marshal(h.shown) }

// hide returns a copy in which each secret value is a hidden.
func (m *Mask) hide(key string, value any) any {
	switch v := value.(type) {
	case string:
		if v != "" && (sensitiveName.MatchString(key) || key == corev1.LastAppliedConfigAnnotation) {
			return hidden{v, adminv1alpha1.Hidden}
		}
		if shown := m.Text(v); shown != v {
			return hidden{v, shown}
		}
	case int64, float64:
		if text := fmt.Sprint(v); m.replace(text) != text {
			return hidden{v, adminv1alpha1.Hidden}
		}
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = m.hide(key, item)
		}
		return items
	case map[string]any:
		name, variable := isVariable(key, v)
		secretValue := sensitiveName.MatchString(name) || variable && (m.secretVariables.Has(name) || !m.plainVariables.Has(name))
		fields := make(map[string]any, len(v))
		for field, inner := range v {
			switch {
			case isSecretData(v, field):
				fields[field] = hideEach(inner)
			case field == "value" && secretValue:
				fields[field] = hidden{inner, adminv1alpha1.Hidden}
			default:
				fields[field] = m.hide(field, inner)
			}
		}
		if values, has := chartValues(fields); has {
			fields["spec"].(map[string]any)["values"] = m.hideChartValues(values)
		}
		return fields
	}
	return value
}

// hideChartValues edits what hide has made.
func (m *Mask) hideChartValues(value any) any {
	switch v := value.(type) {
	case nil:
	case hidden:
		if !m.plainValues.Has(fmt.Sprint(v.value)) {
			return hidden{v.value, adminv1alpha1.Hidden}
		}
	case []any:
		for i, item := range v {
			v[i] = m.hideChartValues(item)
		}
	case map[string]any:
		for field, inner := range v {
			v[field] = m.hideChartValues(inner)
		}
	default:
		if text := fmt.Sprint(v); text != "" && !m.plainValues.Has(text) {
			return hidden{v, adminv1alpha1.Hidden}
		}
	}
	return value
}

func hideEach(data any) any {
	values, ok := data.(map[string]any)
	if !ok {
		return hidden{data, adminv1alpha1.Hidden}
	}
	fields := make(map[string]any, len(values))
	for key, value := range values {
		fields[key] = hidden{value, adminv1alpha1.Hidden}
	}
	return fields
}

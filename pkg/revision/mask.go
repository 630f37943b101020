package revision

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/render"
)

// shortestMasked is for values away from their Secret: masking shorter ones would garble text, and give them away by the gaps.
const shortestMasked = 6

var (
	sensitiveName = regexp.MustCompile(`(?i)(password|passwd|passphrase|secret|token|credentials?|(api|access|private|secret|license|signing|encryption)[_.-]?key|^checksum/.*)$`)
	urlPassword   = regexp.MustCompile(`(://[^\s/:@]*:)[^\s/@]+@`)
)

// Mask hides secret values: those of Secrets wherever else they turn up, those under a name such as password, and those
// of variables and a chart's values, unless they are known to go into no Secret.
type Mask struct {
	values sets.Set[string]
	// words are the short values of the hub's Secrets, which are masked where they stand alone.
	words sets.Set[string]
	// plainValues are the chart values that may be shown.
	plainValues                     sets.Set[string]
	variables                       map[string][]string
	secretVariables, plainVariables sets.Set[string]
	replacer                        *strings.Replacer
}

// NewMask learns what is secret from objects that belong together, at any depth.
func NewMask(objects ...map[string]any) *Mask { return Evidence{Objects: objects}.Mask() }

// Mask learns what is secret from all of the evidence.
func (e Evidence) Mask() *Mask {
	m := &Mask{
		values: sets.New[string](), words: sets.New[string](), plainValues: plainValues(e.Renderings),
		variables: map[string][]string{}, secretVariables: sets.New[string](), plainVariables: sets.New[string](),
	}
	for _, object := range e.Objects {
		m.learn("", object)
	}
	for _, s := range e.Snapshots {
		m.learnSnapshot(s)
	}
	for name, values := range m.variables {
		if m.secretVariables.Has(name) || sensitiveName.MatchString(name) {
			m.add(values...)
		}
	}
	// At one place the replacer takes the first that matches, and no part of a longer value may be left.
	values := slices.SortedFunc(slices.Values(m.values.UnsortedList()), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	pairs := make([]string, 0, 2*len(values))
	for _, value := range values {
		pairs = append(pairs, value, adminv1alpha1.Hidden)
	}
	m.replacer = strings.NewReplacer(pairs...)
	return m
}

func (m *Mask) add(values ...string) {
	for _, value := range values {
		decoded, _ := base64.StdEncoding.DecodeString(value)
		for _, plain := range []string{strings.TrimSpace(value), strings.TrimSpace(string(decoded))} {
			if quoted := strconv.Quote(plain); len(plain) >= shortestMasked {
				m.values.Insert(plain, quoted[1:len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(plain)))
			}
		}
	}
}

// addStrictly masks a value of one of the hub's Secrets, however short.
func (m *Mask) addStrictly(value string) {
	m.add(value)
	if value = strings.TrimSpace(value); word.FindString(value) == value && len(value) < shortestMasked {
		m.words.Insert(value)
	} else if value != "" {
		m.values.Insert(value)
	}
}

func (m *Mask) learnSnapshot(s v1alpha1.Snapshot) {
	switch s.ConfigGroupResource {
	case v1alpha1.ChartArchiveResource:
	case v1alpha1.ChartLayerResource:
		layerLeaves(s, func(key string, leaf any, secret bool) {
			if _, isSwitch := leaf.(bool); secret && !isSwitch {
				m.addStrictly(fmt.Sprint(leaf))
			} else {
				m.learnChartValue(key, leaf)
			}
		})
	default:
		var object map[string]any
		// The hub wrote it, so it decodes.
		_ = json.Unmarshal(s.Content, &object)
		m.learn("", object)
	}
}

func (m *Mask) learnChartValue(_ string, leaf any) {
	if text := fmt.Sprint(leaf); !m.plainValues.Has(text) {
		m.add(text)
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
			m.add(text)
		}
	}
}

// Text masks the secret values in a message.
func (m *Mask) Text(text string) string {
	if text = m.replacer.Replace(text); m.words.Len() > 0 {
		text = word.ReplaceAllStringFunc(text, func(w string) string {
			if m.words.Has(w) {
				return adminv1alpha1.Hidden
			}
			return w
		})
	}
	if !strings.Contains(text, "://") {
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
		if text := fmt.Sprint(v); m.words.Has(text) || m.values.Has(text) {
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

package revision

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/render"
)

// shortestMasked is for values away from their Secret: masking shorter ones would garble text, and give them away by the gaps.
const shortestMasked = 6

var (
	sensitiveName = regexp.MustCompile(`(?i)(password|passwd|passphrase|secret|token|credentials?|(api|access|private|secret|license|signing|encryption)[_.-]?key)$`)
	urlPassword   = regexp.MustCompile(`(://[^\s/:@]*:)[^\s/@]+@`)
)

// Mask hides secret values: those of Secrets wherever else they turn up, those under a name such as password, and those
// of variables, unless the template is known to put them in no Secret.
type Mask struct {
	values                          sets.Set[string]
	variables                       map[string][]string
	secretVariables, plainVariables sets.Set[string]
	replacer                        *strings.Replacer
}

// NewMask learns what is secret from objects that belong together, at any depth.
func NewMask(objects ...map[string]any) *Mask {
	m := &Mask{values: sets.New[string](), variables: map[string][]string{}, secretVariables: sets.New[string](), plainVariables: sets.New[string]()}
	for _, object := range objects {
		m.learn("", object)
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
	if text = m.replacer.Replace(text); !strings.Contains(text, "://") {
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
		return fields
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

package render

import (
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

// ShortestSecret is the length from which a value is masked wherever it is. Masking shorter ones would garble text, and
// give them away by the gaps.
const ShortestSecret = 6

// Word matches what stands alone in a text.
var Word = regexp.MustCompile(`[\pL\pN]+`)

// Masker hides values in texts. Its zero value hides none.
type Masker struct {
	values, words sets.Set[string]
}

// Add masks a value that is long enough as it is, quoted, and in and out of base64.
func (m *Masker) Add(value string) {
	decoded, _ := base64.StdEncoding.DecodeString(value)
	for _, plain := range []string{value, strings.TrimSpace(value), strings.TrimSpace(string(decoded))} {
		if quoted := strconv.Quote(plain); len(strings.TrimSpace(plain)) >= ShortestSecret {
			m.insert(plain, quoted[1:len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(plain)))
		}
	}
}

// AddStrictly is Add for a value of one of the hub's Secrets, which is masked however short: a word, where it stands alone.
func (m *Masker) AddStrictly(value string) {
	m.Add(value)
	switch value = strings.TrimSpace(value); {
	case value == "" || len(value) >= ShortestSecret:
	case Word.FindString(value) == value:
		if m.words == nil {
			m.words = sets.New[string]()
		}
		m.words.Insert(value)
	default:
		m.insert(value)
	}
}

func (m *Masker) insert(values ...string) {
	if m.values == nil {
		m.values = sets.New[string]()
	}
	m.values.Insert(values...)
}

// With returns a function that puts the mask in place of each value added so far.
func (m *Masker) With(mask string) func(text string) string {
	// At one place the replacer takes the first that matches, and no part of a longer value may be left.
	values := slices.SortedFunc(slices.Values(m.values.UnsortedList()), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	pairs := make([]string, 0, 2*len(values))
	for _, value := range values {
		pairs = append(pairs, value, mask)
	}
	replacer, words := strings.NewReplacer(pairs...), m.words
	return func(text string) string {
		if text = replacer.Replace(text); words.Len() == 0 {
			return text
		}
		return Word.ReplaceAllStringFunc(text, func(word string) string {
			if words.Has(word) {
				return mask
			}
			return word
		})
	}
}

// Redact masks the values of the Secrets among the objects, which other objects may have been given too.
func Redact(message string, objects []*unstructured.Unstructured) string {
	if message == "" {
		return ""
	}
	var m Masker
	for _, obj := range objects {
		if obj.GroupVersionKind().GroupKind() != secretKind {
			continue
		}
		// Only Result.SecretValues has no name.
		add := m.Add
		if obj.GetName() == "" {
			add = m.AddStrictly
		}
		for _, field := range []string{"data", "stringData"} {
			values, _, _ := unstructured.NestedStringMap(obj.Object, field)
			for _, value := range values {
				add(value)
			}
		}
	}
	return m.With("***")(message)
}

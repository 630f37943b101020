package render

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// source is where a placeholder's value comes from.
type source string

const (
	variable source = "variable"
	label    source = "label"
	claim    source = "claim"
)

// reference names a value.
type reference struct {
	source source
	name   string
}

func (r reference) String() string { return fmt.Sprintf("%s %q", r.source, r.name) }

func (r reference) compare(other reference) int {
	return cmp.Or(cmp.Compare(r.source, other.source), cmp.Compare(r.name, other.name))
}

// placeholder is a reference at text.raw[start:end].
type placeholder struct {
	reference
	// valueType is "int", "bool" or empty.
	valueType  string
	start, end int
}

// text is a string and the placeholders in it.
type text struct {
	raw          string
	placeholders []placeholder
}

var placeholderPattern = regexp.MustCompile(`\{\{(?:CLUSTER_(LABEL|CLAIM):([\w./-]+)|([A-Za-z_]\w*))(?::(int|bool))?\}\}`)

func parseText(raw string) text {
	t := text{raw: raw}
	for _, match := range placeholderPattern.FindAllStringSubmatchIndex(raw, -1) {
		group := func(n int) string { return raw[max(0, match[2*n]):max(0, match[2*n+1])] }
		ref := reference{cmp.Or(source(strings.ToLower(group(1))), variable), group(2) + group(3)}
		t.placeholders = append(t.placeholders, placeholder{ref, group(4), match[0], match[1]})
	}
	return t
}

// bindings are the values that placeholders take on one cluster.
type bindings struct {
	variables map[string]string
	cluster   *clusterValues
	// written counts the bytes that substitution has put in, so that it stops early on an addon that is too large.
	written int
}

func (b *bindings) lookup(ref reference) (value string, found bool) {
	from := b.variables
	if ref.source != variable {
		from = b.cluster.of(ref.source)
	}
	value, found = from[ref.name]
	return value, found
}

// expand gives a typed value for a typed placeholder that is the whole text, and else a string.
func (t text) expand(b *bindings) (any, error) {
	if len(t.placeholders) == 1 {
		if p := t.placeholders[0]; p.valueType != "" && p.end-p.start == len(t.raw) {
			value, found := b.lookup(p.reference)
			if !found {
				return nil, fmt.Errorf("the %s is not set", p.reference)
			}
			return p.convert(value)
		}
	}
	return t.fill(b)
}

// fill substitutes in one pass, so a value is never read as a template. A variable that is not set stays as it is
// written, because the braces may be another program's.
func (t text) fill(b *bindings) (string, error) {
	if len(t.placeholders) == 0 {
		return t.raw, nil
	}
	var out strings.Builder
	out.Grow(len(t.raw))
	copied := 0
	for _, p := range t.placeholders {
		value, found := b.lookup(p.reference)
		if !found && p.source == variable {
			continue
		}
		if !found {
			return "", fmt.Errorf("the %s is not set", p.reference)
		}
		if _, err := p.convert(value); err != nil {
			return "", err
		}
		if b.written += len(value); b.written > MaxBytes {
			return "", errTooLarge
		}
		out.WriteString(t.raw[copied:p.start])
		out.WriteString(value)
		copied = p.end
	}
	out.WriteString(t.raw[copied:])
	return out.String(), nil
}

// convert gives a value the placeholder's type. Its errors leave the value out.
func (p placeholder) convert(value string) (any, error) {
	switch p.valueType {
	case "int":
		number, err := strconv.ParseInt(value, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("the %s is not an integer", p.reference)
		}
		return number, nil
	case "bool":
		if value != "true" && value != "false" {
			return nil, fmt.Errorf("the %s is neither true nor false", p.reference)
		}
		return value == "true", nil
	}
	return value, nil
}

// Variables names the variables whose placeholders a text has.
func Variables(raw string) []string {
	var names []string
	for _, p := range parseText(raw).placeholders {
		if p.source == variable {
			names = append(names, p.name)
		}
	}
	return names
}

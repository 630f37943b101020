package render

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// node is a part of a manifest with its placeholders found, so that rendering is one copy and reads no text.
type node interface {
	expand(*bindings) (any, error)
}

type (
	literal struct{ value any }
	list    []node
	// mapping is sorted by key, so that of several faults the same one is reported each time.
	mapping []entry
	entry   struct {
		key   text
		value node
	}
)

// compiler makes nodes, and notes what their placeholders name.
type compiler struct {
	references []reference
}

func (c *compiler) compile(value any) node {
	switch value := value.(type) {
	case map[string]any:
		m := make(mapping, 0, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			m = append(m, entry{c.text(key), c.compile(value[key])})
		}
		return m
	case []any:
		l := make(list, len(value))
		for i, item := range value {
			l[i] = c.compile(item)
		}
		return l
	case string:
		if t := c.text(value); len(t.placeholders) > 0 {
			return t
		}
	}
	return literal{value}
}

func (c *compiler) text(raw string) text {
	t := parseText(raw)
	for _, p := range t.placeholders {
		c.references = append(c.references, p.reference)
	}
	return t
}

func (l literal) expand(*bindings) (any, error) { return l.value, nil }

func (l list) expand(b *bindings) (any, error) {
	out := make([]any, len(l))
	for i, item := range l {
		var err error
		if out[i], err = item.expand(b); err != nil {
			return nil, under(fmt.Sprintf("[%d]", i), err)
		}
	}
	return out, nil
}

func (m mapping) expand(b *bindings) (any, error) {
	out := make(map[string]any, len(m))
	for i, e := range m {
		key, err := e.key.fill(b)
		if err == nil {
			out[key], err = e.value.expand(b)
		}
		if err == nil && len(out) <= i {
			err = errors.New("two keys are the same after substitution")
		}
		if err != nil {
			return nil, under("."+e.key.raw, err)
		}
	}
	return out, nil
}

// fieldError is a fault at a path, which grows as the error climbs out of the tree.
type fieldError struct {
	path string
	err  error
}

func (e *fieldError) Error() string { return strings.TrimPrefix(e.path, ".") + ": " + e.err.Error() }
func (e *fieldError) Unwrap() error { return e.err }

func under(step string, err error) error {
	if inner, ok := errors.AsType[*fieldError](err); ok {
		return &fieldError{step + inner.path, inner.err}
	}
	return &fieldError{step, err}
}

// sizeOf is about the length of a value as JSON.
func sizeOf(value any) int {
	const punctuation = 3
	size := punctuation
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			size += len(key) + punctuation + sizeOf(item)
		}
	case []any:
		for _, item := range value {
			size += sizeOf(item)
		}
	case string:
		size += len(value)
	}
	return size
}

// objectsAt returns the objects in the list at a key, without copying them.
func objectsAt(parent map[string]any, key string) []map[string]any {
	items, _ := parent[key].([]any)
	objects := make([]map[string]any, 0, len(items))
	for _, item := range items {
		if obj, ok := item.(map[string]any); ok {
			objects = append(objects, obj)
		}
	}
	return objects
}

// objectAt returns the object at a path, without copying it, or nil.
func objectAt(parent map[string]any, path ...string) map[string]any {
	for _, key := range path {
		parent, _ = parent[key].(map[string]any)
	}
	return parent
}

// stringAt returns the string at a key, or "".
func stringAt(parent map[string]any, key string) string {
	s, _ := parent[key].(string)
	return s
}

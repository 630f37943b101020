// Package fielddiff finds the fields in which two decoded JSON values differ.
package fielddiff

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Walk calls found, in a stable order, for each field that differs. A path is as in .spec.containers[name=agent].image.
// It follows a list's items by name if they have names, and else by position.
func Walk(before, after any, found func(path string, before, after any)) {
	walk("", before, after, found)
}

func walk(path string, before, after any, found func(path string, before, after any)) {
	beforeMap, wasMap := before.(map[string]any)
	afterMap, isMap := after.(map[string]any)
	beforeList, wasList := before.([]any)
	afterList, isList := after.([]any)
	beforeNames, beforeItems := byName(beforeList)
	afterNames, afterItems := byName(afterList)
	switch {
	case wasMap && isMap:
		for _, key := range keys(beforeMap, afterMap) {
			walk(path+"."+key, beforeMap[key], afterMap[key], found)
		}
	case beforeItems != nil && afterItems != nil:
		for _, name := range keys(beforeItems, afterItems) {
			walk(path+"["+name+"]", beforeItems[name], afterItems[name], found)
		}
		alone := func(name label) bool { return beforeItems[name.key()] == nil || afterItems[name.key()] == nil }
		if was, is := slices.DeleteFunc(beforeNames, alone), slices.DeleteFunc(afterNames, alone); !slices.Equal(was, is) {
			found(path+"[*].name", texts(was), texts(is))
		}
	case wasList && isList && len(beforeList) == len(afterList):
		for i := range beforeList {
			walk(fmt.Sprintf("%s[%d]", path, i), beforeList[i], afterList[i], found)
		}
	case !reflect.DeepEqual(before, after):
		found(path, before, after)
	}
}

func keys(a, b map[string]any) []string {
	return sets.List(sets.KeySet(a).Union(sets.KeySet(b)))
}

// label tells a list's item from the others: by its name or, if it is a manifest, by its kind, namespace and name.
type label struct {
	prefix, text string
}

func (l label) key() string { return l.prefix + l.text }

func texts(labels []label) []any {
	all := make([]any, len(labels))
	for i, l := range labels {
		all[i] = l.text
	}
	return all
}

func labelOf(item any) label {
	fields, _ := item.(map[string]any)
	if name, _ := fields["name"].(string); name != "" {
		return label{"name=", name}
	}
	kind, _ := fields["kind"].(string)
	metadata, _ := fields["metadata"].(map[string]any)
	name, _ := metadata["name"].(string)
	if kind == "" || name == "" {
		return label{}
	}
	if namespace, _ := metadata["namespace"].(string); namespace != "" {
		name = namespace + "/" + name
	}
	return label{text: kind + " " + name}
}

// byName returns nothing unless each item has a label of its own.
func byName(list []any) (labels []label, items map[string]any) {
	for _, item := range list {
		l := labelOf(item)
		if l.text == "" || items[l.key()] != nil {
			return nil, nil
		}
		if items == nil {
			items = make(map[string]any, len(list))
		}
		labels, items[l.key()] = append(labels, l), item
	}
	return labels, items
}

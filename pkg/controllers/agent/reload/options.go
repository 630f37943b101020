package reload

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/wheelwright-ocm/wheelwright/pkg/reload"
)

// Whose workloads are looked after.
const (
	Addons = "addons"
	All    = "all"
	Off    = "off"
)

// Options are the agent's flags for reloads.
type Options struct {
	reload.Options
	// Scope is Addons, All or Off.
	Scope string
	// Strategy is reload.ByAnnotation or reload.ByVariable.
	Strategy string
	// NamespaceSelector and SourceSelector are label selectors.
	NamespaceSelector, SourceSelector string
	IgnoredNamespaces                 []string
	// IgnoredKinds are resources, of workloads or of sources.
	IgnoredKinds []string
}

// Check refuses what could not be honoured.
func (o Options) Check() error {
	if !slices.Contains([]string{Addons, All, Off}, o.Scope) {
		return fmt.Errorf("--reload must be %s, %s or %s, not %q", Addons, All, Off, o.Scope)
	}
	if o.Strategy != reload.ByAnnotation && o.Strategy != reload.ByVariable {
		return fmt.Errorf("--reload-strategy must be %s or %s, not %q", reload.ByAnnotation, reload.ByVariable, o.Strategy)
	}
	for flag, selector := range map[string]string{"--reload-namespace-selector": o.NamespaceSelector, "--reload-source-selector": o.SourceSelector} {
		if _, err := labels.Parse(selector); err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
	}
	var known []string
	for _, kind := range slices.Concat(slices.Sorted(maps.Keys(reload.Kinds)), reload.SourceKinds) {
		known = append(known, resourceOf(kind))
	}
	for _, kind := range o.IgnoredKinds {
		if !slices.Contains(known, kind) {
			return fmt.Errorf("--reload-ignored-kinds takes %s, not %q", strings.Join(known, ", "), kind)
		}
	}
	return nil
}

func resourceOf(kind string) string { return strings.ToLower(kind) + "s" }

func (o Options) ignores(kind string) bool { return slices.Contains(o.IgnoredKinds, resourceOf(kind)) }

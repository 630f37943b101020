package resolve

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
)

// configs reads "group/resource/name" for each.
func configs(list string) []addonv1alpha1.AddOnConfig {
	var result []addonv1alpha1.AddOnConfig
	for item := range strings.FieldsSeq(list) {
		var c addonv1alpha1.AddOnConfig
		parts := strings.Split(item, "/")
		c.Group, c.Resource, c.Name = parts[0], parts[1], parts[2]
		result = append(result, c)
	}
	return result
}

func TestOverride(t *testing.T) {
	const chart, template = " wheelwright.dev/addoncharts/", " addon.open-cluster-management.io/addontemplates/"
	for name, test := range map[string]struct{ base, overrides, want string }{
		"kinds are sorted by group, then resource": {"b/a/1 a/z/1 a/b/1", "", "a/b/1 a/z/1 b/a/1"},
		"a kind is replaced whole":                 {"g/a/1 g/a/2 g/b/1", "g/a/3", "g/a/3 g/b/1"},
		"a kind keeps its order":                   {"", "g/b/9 g/a/1 g/b/2", "g/a/1 g/b/9 g/b/2"},
		"charts add up":                            {chart + "1", chart + "2", chart + "1" + chart + "2"},
		"a chart replaces a template":              {template + "1", chart + "2", chart + "2"},
		"a template replaces all layers":           {chart + "1" + chart + "2", template + "3", template + "3"},
		"duplicates are dropped":                   {"g/a/1", "g/a/2 g/a/1 g/a/2", "g/a/2 g/a/1"},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(configs(test.want), Override(configs(test.base), configs(test.overrides))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

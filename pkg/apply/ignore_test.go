package apply

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/yaml"
)

func TestIgnoredFieldsTakeTheirLiveValues(t *testing.T) {
	const (
		manifest = `{kind: K, size: 1, notes: {a.b/c: mine, gone: mine}, items: [{name: app, image: mine}, {name: side, image: mine}]}`
		live     = `{kind: K, size: 2, notes: {a.b/c: live, more: live}, items: [{name: injected}, {name: app, image: live}, {name: side, image: live}]}`
	)
	parse := func(text string) *unstructured.Unstructured {
		obj := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(text), obj); err != nil {
			t.Fatal(err)
		}
		return obj
	}
	for _, tc := range []struct{ field, from, to, err string }{
		{field: `jsonPaths: [.size]`, from: "size: 1", to: "size: 2"},
		{field: `jsonPaths: ['.notes.a\.b/c']`, from: "c: mine", to: "c: live"},
		{field: `jsonPaths: ['.items[?(@.name=="app")].image']`, from: "app, image: mine", to: "app, image: live"},
		{field: `jsonPaths: [.absent.too, .notes.more]`},
		{field: `jsonPointers: [/notes/a.b~1c]`, from: "c: mine", to: "c: live"},
		{field: `jsonPointers: [/notes/gone]`, from: ", gone: mine", to: ""},
		{field: `jsonPointers: [/items/1, /items/1/image, /items/7]`, from: "side, image: mine", to: "side, image: live"},
		{field: `jqPathExpressions: ['.items[] | select(.name != "app") | .image']`, from: "side, image: mine", to: "side, image: live"},
		{field: `jqPathExpressions: ['select(.size == 1) | .size'], jsonPointers: [/size]`, from: "size: 1", to: "size: 2"},
		{field: `jsonPaths: ['.items[0]']`, err: "must end in the name of a field"},
		{field: `jsonPointers: [size]`, err: "must start with /"},
		{field: `jqPathExpressions: ['.notes.gone | error']`, err: "does not select fields"},
		{field: `jqPathExpressions: ['until(false; .)']`, err: "limit of 1s"},
	} {
		t.Run(tc.field, func(t *testing.T) {
			var field workv1.IgnoreField
			if err := yaml.UnmarshalStrict([]byte("{"+tc.field+"}"), &field); err != nil {
				t.Fatal(err)
			}
			got, err := keepLive(t.Context(), parse(manifest), parse(live), []workv1.IgnoreField{field})
			if err != nil || tc.err != "" {
				if err == nil || tc.err == "" || !strings.Contains(err.Error(), tc.err) {
					t.Fatalf("got the error %v, want %q", err, tc.err)
				}
			} else if diff := cmp.Diff(parse(strings.Replace(manifest, tc.from, tc.to, 1)), got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

package revision

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

func TestAChartsValueIsShownOnlyIfItGoesIntoNoSecret(t *testing.T) {
	s := newStore(t)
	const values = `{"image":"nginx-1.27","replicas":2,"debug":true,"licence":"plain-in-secret","seed":"goes-in-hashed","pin":"77"}`
	chart := s.object("kind: AddOnChart, metadata: {name: c}, spec: {values: " + values + "}")
	content, err := json.Marshal(v1alpha1.ChartLayer{Values: []v1alpha1.ChartValues{{Values: []byte(values)}, {Values: []byte(`{"db":{"user":"bob"}}`), Secret: true}}})
	s.must(err)
	layers := []v1alpha1.Snapshot{{ConfigGroupResource: v1alpha1.ChartLayerResource, Content: content}}
	workload := s.object("kind: Pod, metadata: {name: p}, spec: {image: nginx-1.27, replicas: 2, port: 77}")
	secret := s.object("kind: Secret, metadata: {name: s}, stringData: {a: 'key=plain-in-secret pin=77', b: 9f2c2e}")

	for name, test := range map[string]struct {
		renderings []Rendering
		shown      string
	}{
		"with no rendering": {nil, ""},
		"with no Secret":    {[]Rendering{{layers, Manifests{RefOf(workload): workload}}}, "debug image licence pin replicas seed"},
		"with a Secret": {[]Rendering{{layers, Manifests{RefOf(workload): workload}}, {layers, Manifests{RefOf(workload): workload, RefOf(secret): secret}}},
			"debug image replicas"},
	} {
		mask := Evidence{Objects: []map[string]any{chart.Object}, Snapshots: layers, Renderings: test.renderings}.Mask()
		empty := s.object("kind: AddOnChart, metadata: {name: c}, spec: {values: {}}")
		var shown []string
		for _, field := range mask.fields(empty.Object, chart.Object) {
			for line := range strings.Lines(fmt.Sprint(strings.TrimPrefix(field.Path, "spec.values."), ": ", field.After)) {
				if key, _, _ := strings.Cut(line, ":"); !strings.Contains(line, "hidden") {
					shown = append(shown, key)
				}
			}
		}
		if got := strings.Join(shown, " "); got != test.shown {
			t.Errorf("%s, shown are %q, want %q", name, got, test.shown)
		}
		if got := mask.Text("bob, bobbin, goes-in-hashed"); strings.HasPrefix(got, "bob") || !strings.Contains(got, "bobbin") || strings.Contains(got, "hashed") != strings.Contains(test.shown, "seed") {
			t.Errorf("%s, a message reads %q", name, got)
		}
	}
}

package render

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

func TestSubstitution(t *testing.T) {
	const config = `customizedVariables: [{name: NUM, value: "3"}, {name: FLAG, value: "true"}, {name: EMPTY, value: ""},
		{name: QUOTED, value: "a\"b\nc"}, {name: NESTED, value: "{{NUM}} {{CLUSTER_NAME}}"}]`
	for name, test := range map[string]struct{ data, want string }{
		"a value stays a string":              {`{a: "{{NUM}}", b: "{{FLAG}}", c: "{{EMPTY}}"}`, `{a: "3", b: "true", c: ""}`},
		"quotes and newlines stay text":       {`{a: "<{{QUOTED}}>"}`, `{a: "<a\"b\nc>"}`},
		"a value is not read again":           {`{a: "{{NESTED}}"}`, `{a: "{{NUM}} {{CLUSTER_NAME}}"}`},
		"keys and lists take variables":       {`{"{{CLUSTER_NAME}}.conf": ["{{NUM}}"]}`, `{cluster1.conf: ["3"]}`},
		"a whole string can be typed":         {`{a: "{{NUM:int}}", b: "{{FLAG:bool}}"}`, `{a: 3, b: true}`},
		"a typed part of a string is text":    {`{a: "-n={{NUM:int}}", "{{NUM:int}}": b}`, `{a: "-n=3", "3": b}`},
		"braces round a placeholder are kept": {`{a: "{{{NUM}}}"}`, `{a: "{3}"}`},
		"large integers keep every digit":     {`{a: 9007199254740993}`, `{a: 9007199254740993}`},
		"other braces are kept": {
			`{a: "{{ $labels.job }} {{ NUM }} {{UNSET}} {{UNSET:int}} {{NUM:float}} {{INSTALL_NAMESPACE}} {{"}`,
			`{a: "{{ $labels.job }} {{ NUM }} {{UNSET}} {{UNSET:int}} {{NUM:float}} {{INSTALL_NAMESPACE}} {{"}`},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, fixture{manifests: []string{configMap(test.data)}, config: config}.render(t).Objects[0].Object["data"], test.want)
		})
	}
}

// The model is the standard library's single-pass replacer, which shares no code with the renderer.
func TestSubstitutionAgreesWithAModelOnRandomText(t *testing.T) {
	pieces := []string{"{{A}}", "{{B}}", "{{AB}}", "{{", "}}", "{", "}", "A", "B", " ", `"`, `\`, "\n", "\x00", "é", "$1", ":", "{{ .x }}", "<"}
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		noise := func() string {
			var out strings.Builder
			for range random.IntN(12) {
				out.WriteString(pieces[random.IntN(len(pieces))])
			}
			return out.String()
		}
		quote := func(s string) string {
			quoted, err := json.Marshal(s)
			if err != nil {
				t.Fatal(err)
			}
			return string(quoted)
		}
		key, value, a, b := noise(), noise(), noise(), noise()
		result, err := parseAndRender([]v1alpha1.Snapshot{
			{ConfigGroupResource: v1alpha1.TemplateResource, Content: []byte(`{"spec":{"agentSpec":{"workload":{"manifests":[` +
				`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"c"},"data":{` + quote(key) + `:` + quote(value) + `}}]}}}}`)},
			{ConfigGroupResource: v1alpha1.DeploymentConfigResource, Content: []byte(`{"spec":{"customizedVariables":[` +
				`{"name":"A","value":` + quote(a) + `},{"name":"B","value":` + quote(b) + `}]}}`)},
		})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		model := strings.NewReplacer("{{A}}", a, "{{B}}", b)
		if diff := cmp.Diff(map[string]any{model.Replace(key): model.Replace(value)}, result.Objects[0].Object["data"]); diff != "" {
			t.Fatalf("seed %d:\n%s", seed, diff)
		}
	}
}

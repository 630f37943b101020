package render

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

func renderWithData(t *testing.T, f fixture, data ...v1alpha1.ConfigData) (*Result, error) {
	t.Helper()
	snapshots := f.snapshots(t)
	for _, d := range data {
		d.Format = v1alpha1.ConfigDataFormat
		content, err := json.Marshal(d)
		if err != nil {
			t.Fatal(err)
		}
		snapshots = append(snapshots, v1alpha1.Snapshot{ConfigGroupResource: v1alpha1.ConfigDataResource, Content: content})
	}
	release, err := Parse(snapshots)
	if err != nil {
		return nil, err
	}
	return release.Render("demo", "cluster1")
}

func TestTheHubsSecretsGiveVariablesAndObjectsAndAreMasked(t *testing.T) {
	result, err := renderWithData(t, fixture{
		manifests: []string{`{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: ns}, spec: {containers: [{name: c, args: ["{{A}}", "{{B}}", "{{C}}"]}]}}`},
		config:    `{customizedVariables: [{name: A, value: config}, {name: B, value: config}, {name: C, value: "{{CLUSTER_LABEL:unset}}"}]}`,
	},
		v1alpha1.ConfigData{Variables: map[string]string{"B": "map", "C": "map"}},
		v1alpha1.ConfigData{Variables: map[string]string{"C": "{{A}}\n\"", "PIN": "4711"}, Secret: true},
		v1alpha1.ConfigData{Object: []byte(`{"apiVersion":"v1","kind":"Secret","metadata":{"name":"s"},"data":{"k":"e3tBfX0="}}`), Secret: true})
	if err != nil {
		t.Fatal(err)
	}
	secret, pod := result.Objects[0], result.Objects[1]
	if got := fmt.Sprintln(title(secret), secret.Object["data"]); got != "Secret ns/s map[k:e3tBfX0=]\n" {
		t.Errorf("delivered is %s", got)
	}
	if got := fmt.Sprint(pod.Object["spec"]); !strings.Contains(got, "args:[config map {{A}}\n\"]") {
		t.Errorf("the pod has %s", got)
	}
	if got := result.Redact(`pin 4711 of 47110, in map, is "{{A}}\n\""`); got != `pin *** of 47110, in map, is "***"` {
		t.Errorf("a message reads %s", got)
	}
}

func TestASecretValueGetsIntoNoNameOrError(t *testing.T) {
	for manifest, want := range map[string]string{
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: "a-{{S}}"}}`:                       `the variable "S" comes from a Secret`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: "{{S}}"}}`:           `the variable "S" comes from a Secret`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {"{{S}}": "{{S:int}}"}}`: "is not an integer",
	} {
		_, err := renderWithData(t, fixture{manifests: []string{manifest}}, v1alpha1.ConfigData{Variables: map[string]string{"S": "hunter2"}, Secret: true})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", manifest, err)
		}
	}
}

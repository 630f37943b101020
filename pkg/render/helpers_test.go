package render

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	"sigs.k8s.io/yaml"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

// toJSON converts YAML that is indented with the tabs of the Go around it.
func toJSON(t testing.TB, source string) string {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(source, "\t", "")))
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func snapshotOf(t testing.TB, kind addonv1alpha1.ConfigGroupResource, spec string) v1alpha1.Snapshot {
	t.Helper()
	return v1alpha1.Snapshot{ConfigGroupResource: kind, Content: []byte(`{"spec":` + toJSON(t, spec) + `}`)}
}

// fixture is a release in YAML. Its agentSpec and registration are what goes inside the brackets.
type fixture struct {
	manifests                       []string
	agentSpec, registration, config string
}

func (f fixture) snapshots(t testing.TB) []v1alpha1.Snapshot {
	t.Helper()
	var manifests []string
	for _, m := range f.manifests {
		manifests = append(manifests, toJSON(t, m))
	}
	spec := "{addonName: demo, agentSpec: {workload: {manifests: [" + strings.Join(manifests, ",") + "]}, " + f.agentSpec + "}"
	if f.registration != "" {
		spec += ", registration: [" + f.registration + "]"
	}
	snapshots := []v1alpha1.Snapshot{snapshotOf(t, v1alpha1.TemplateResource, spec+"}")}
	if f.config != "" {
		snapshots = append(snapshots, snapshotOf(t, v1alpha1.DeploymentConfigResource, f.config))
	}
	return snapshots
}

func (f fixture) parse(t testing.TB) *Release {
	t.Helper()
	release, err := Parse(f.snapshots(t))
	if err != nil {
		t.Fatal(err)
	}
	return release
}

func (f fixture) render(t testing.TB) *Result {
	t.Helper()
	return mustRender(t, f.parse(t))
}

func mustRender(t testing.TB, release *Release) *Result {
	t.Helper()
	result, err := release.Render("demo", "cluster1")
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func parseAndRender(snapshots []v1alpha1.Snapshot) (*Result, error) {
	release, err := Parse(snapshots)
	if err != nil {
		return nil, err
	}
	return release.Render("demo", "cluster1")
}

// expect compares a part of a rendered object with YAML, types included.
func expect(t *testing.T, got any, want string) {
	t.Helper()
	var wanted any
	if err := json.Unmarshal([]byte(toJSON(t, want)), &wanted); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(wanted, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func titles(objects []*unstructured.Unstructured) []string {
	var out []string
	for _, obj := range objects {
		out = append(out, title(obj))
	}
	return out
}

func deployment(podSpec string) string { return app("Deployment", "ns", podSpec) }

func app(kind, namespace, podSpec string) string {
	return "{apiVersion: apps/v1, kind: " + kind + ", metadata: {name: agent, namespace: '" + namespace + "'}, spec: {template: {spec: " + podSpec + "}}}"
}

func configMap(data string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: ns}, data: " + data + "}"
}

func named(apiVersion, kind, metadata string) string {
	return "{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {" + metadata + "}}"
}

func podSpecOf(obj *unstructured.Unstructured) map[string]any {
	return objectAt(obj.Object, workloads[obj.GroupVersionKind().GroupKind()].podSpec...)
}

const (
	onePod    = "{containers: [{name: main, image: example.com/agent:1}]}"
	widgetCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
		spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}}}`
	signer = "{type: CustomSigner, customSigner: {signerName: example.com/metrics, signingCA: {name: ca}}}"
	// fullConfig uses every field.
	fullConfig = `
		agentInstallNamespace: moved
		customizedVariables: [{name: LEVEL, value: "4"}]
		nodePlacement: {nodeSelector: {role: infra}, tolerations: [{key: infra, operator: Exists}]}
		registries: [{source: example.com, mirror: mirror.example.org/cache}]
		proxyConfig: {httpProxy: "http://proxy", httpsProxy: "https://proxy", noProxy: .svc, caBundle: UEVN}
		resourceRequirements: [{containerID: "*:*:*", resources: {limits: {memory: 1024Mi}}}]`
)

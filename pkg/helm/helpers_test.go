package helm_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelwright-ocm/wheelwright/pkg/helm"
	"github.com/wheelwright-ocm/wheelwright/test/charttest"
)

type files = map[string]string

func load(t *testing.T, version string, content files) *helm.Chart {
	t.Helper()
	chart, err := helm.Load(charttest.Pack(t, "web", version, content))
	must(t, err)
	return chart
}

// withData is a chart of one ConfigMap, which has these lines as its data.
func withData(lines ...string) files {
	return files{"templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  " + strings.Join(lines, "\n  ")}
}

func request(values string) helm.Request {
	return helm.Request{Name: "web", Namespace: "ns", Values: json.RawMessage(values), KubeVersion: "v1.30.2-eks-1", Revision: 1}
}

func dataOf(output *helm.Output) map[string]string {
	data, _, _ := unstructured.NestedStringMap(output.Objects[0].Object, "data")
	return data
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("want an error with %q, got %v", want, err)
	}
}

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

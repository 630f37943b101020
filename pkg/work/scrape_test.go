package work

import (
	"encoding/json"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	workv1 "open-cluster-management.io/api/work/v1"
)

func TestFeedbackIsTypedAndItsFaultsQuoteNoValue(t *testing.T) {
	obj := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1", "kind": "Widget",
		"status": map[string]any{
			"count": int64(3), "on": false, "word": "hidden", "ratio": 0.5, "null": nil,
			"list": []any{"a", "b"}, "long": []any{strings.Repeat("hidden", 200)},
		},
	}}
	paths := func(paths ...workv1.JsonPath) workv1.FeedbackRule {
		return workv1.FeedbackRule{Type: workv1.JSONPathsType, JsonPaths: paths}
	}
	at := func(path string) workv1.JsonPath { return workv1.JsonPath{Name: "n", Path: path} }
	for name, tc := range map[string]struct {
		rule         workv1.FeedbackRule
		value, fault string
	}{
		"an integer":         {rule: paths(at(".status.count")), value: `{"type":"Integer","integer":3}`},
		"a boolean":          {rule: paths(at(".status.on")), value: `{"type":"Boolean","boolean":false}`},
		"a string":           {rule: paths(at(".status.word")), value: `{"type":"String","string":"hidden"}`},
		"a fraction":         {rule: paths(at(".status.ratio")), value: `{"type":"JsonRaw","jsonRaw":"0.5"}`},
		"several matches":    {rule: paths(at(".status.list[*]")), value: `{"type":"JsonRaw","jsonRaw":"[\"a\",\"b\"]"}`},
		"a missing field":    {rule: paths(at(".status.missing"))},
		"null":               {rule: paths(at(".status.null"))},
		"too long":           {rule: paths(at(".status.long")), fault: "limit of 1024 bytes"},
		"a malformed path":   {rule: paths(at(".status.list[")), fault: "n: "},
		"a misfit":           {rule: paths(at(`.status.word[?(@.a=="b")]`)), fault: "does not fit"},
		"another version":    {rule: paths(workv1.JsonPath{Name: "n", Version: "v2", Path: ".status.count"}), fault: "version v2"},
		"a name twice":       {rule: paths(at(".status.count"), at(".status.on")), value: `{"type":"Integer","integer":3}`, fault: "two rules"},
		"nothing well known": {rule: workv1.FeedbackRule{Type: workv1.WellKnownStatusType}, fault: "no well-known status"},
	} {
		t.Run(name, func(t *testing.T) {
			values, synced := Scrape([]workv1.FeedbackRule{tc.rule}, obj)
			var got string
			for _, v := range values {
				encoded, _ := json.Marshal(v.Value)
				got += string(encoded)
			}
			if got != tc.value {
				t.Errorf("got %s, want %s", got, tc.value)
			}
			if (synced.Status == "False") != (tc.fault != "") || !strings.Contains(synced.Message, tc.fault) || strings.Contains(synced.Message, "hidden") {
				t.Errorf("the condition is %v, want the fault %q", synced, tc.fault)
			}
		})
	}
}

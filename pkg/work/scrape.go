package work

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/jsonpath"
	workv1 "open-cluster-management.io/api/work/v1"
)

// FeedbackSynced is the condition that says whether feedback rules could be answered.
const FeedbackSynced = "StatusFeedbackSynced"

// maxRawBytes is the API's limit for a value that is fed back as JSON.
const maxRawBytes = 1024

// wellKnown is what the rule WellKnownStatus reads, by kind and group.
var wellKnown = map[string][]workv1.JsonPath{
	"Deployment.apps": {
		{Name: "ReadyReplicas", Path: ".status.readyReplicas"},
		{Name: "Replicas", Path: ".status.replicas"},
		{Name: "AvailableReplicas", Path: ".status.availableReplicas"},
	},
	"DaemonSet.apps": {
		{Name: "NumberReady", Path: ".status.numberReady"},
		{Name: "DesiredNumberScheduled", Path: ".status.desiredNumberScheduled"},
		{Name: "NumberAvailable", Path: ".status.numberAvailable"},
	},
	"Job.batch": {
		{Name: "JobComplete", Path: `.status.conditions[?(@.type=="Complete")].status`},
		{Name: "JobSucceeded", Path: ".status.succeeded"},
	},
	"Pod": {
		{Name: "PodReady", Path: `.status.conditions[?(@.type=="Ready")].status`},
		{Name: "PodPhase", Path: ".status.phase"},
	},
}

// Scrape reads what the rules ask of an object. A path that fails does not cost the others their values.
func Scrape(rules []workv1.FeedbackRule, obj *unstructured.Unstructured) ([]workv1.FeedbackValue, metav1.Condition) {
	if len(rules) == 0 {
		return nil, metav1.Condition{Type: FeedbackSynced, Status: metav1.ConditionTrue, Reason: "NoStatusFeedbackSynced"}
	}
	var values []workv1.FeedbackValue
	var faults []string
	for _, rule := range rules {
		paths := rule.JsonPaths
		if kind := obj.GroupVersionKind().GroupKind().String(); rule.Type == workv1.WellKnownStatusType {
			if paths = wellKnown[kind]; paths == nil {
				faults = append(faults, kind+" has no well-known status: use JSONPaths")
			}
		}
		for _, path := range paths {
			switch value, err := scrapePath(path, obj); {
			case err != nil:
				faults = append(faults, path.Name+": "+err.Error())
			case value == nil:
			case slices.ContainsFunc(values, func(v workv1.FeedbackValue) bool { return v.Name == path.Name }):
				// The hub would refuse the whole status.
				faults = append(faults, path.Name+": two rules have this name")
			default:
				values = append(values, workv1.FeedbackValue{Name: path.Name, Value: *value})
			}
		}
	}
	if len(faults) > 0 {
		return values, metav1.Condition{
			Type: FeedbackSynced, Status: metav1.ConditionFalse, Reason: "StatusFeedbackSyncFailed",
			Message: "Sync status feedback failed: " + strings.Join(faults, "; "),
		}
	}
	return values, metav1.Condition{Type: FeedbackSynced, Status: metav1.ConditionTrue, Reason: FeedbackSynced}
}

// scrapePath returns nil for a field that the object does not have.
func scrapePath(path workv1.JsonPath, obj *unstructured.Unstructured) (*workv1.FieldValue, error) {
	if version := obj.GroupVersionKind().Version; path.Version != "" && path.Version != version {
		return nil, fmt.Errorf("the path is for version %s, and the manifest has %s", path.Version, version)
	}
	finder := jsonpath.New(path.Name).AllowMissingKeys(true)
	if err := finder.Parse("{" + path.Path + "}"); err != nil {
		return nil, err
	}
	results, err := finder.FindResults(obj.Object)
	if err != nil {
		// Its text would quote the object.
		return nil, errors.New("the path does not fit the shape of the object")
	}
	var found []any
	for _, result := range slices.Concat(results...) {
		found = append(found, result.Interface())
	}
	switch len(found) {
	case 0:
		return nil, nil
	case 1:
		return fieldValue(found[0])
	default:
		return fieldValue(found)
	}
}

func fieldValue(value any) (*workv1.FieldValue, error) {
	switch v := value.(type) {
	case nil:
		return nil, nil
	case int64:
		return &workv1.FieldValue{Type: workv1.Integer, Integer: &v}, nil
	case string:
		return &workv1.FieldValue{Type: workv1.String, String: &v}, nil
	case bool:
		return &workv1.FieldValue{Type: workv1.Boolean, Boolean: &v}, nil
	}
	raw, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	if len(raw) > maxRawBytes {
		return nil, fmt.Errorf("its JSON is over the limit of %d bytes", maxRawBytes)
	}
	return &workv1.FieldValue{Type: workv1.JsonRaw, JsonRaw: new(string(raw))}, nil
}

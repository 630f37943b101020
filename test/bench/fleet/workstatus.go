package fleet

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/jsonpath"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/health"
)

// wellKnown is WellKnownStatus for a Deployment, the one workload that the benchmark has.
var wellKnown = []workv1.JsonPath{
	{Name: "ReadyReplicas", Path: ".status.readyReplicas"},
	{Name: "Replicas", Path: ".status.replicas"},
	{Name: "AvailableReplicas", Path: ".status.availableReplicas"},
}

// workStatus returns the status of a work that is applied, and the release that it carries.
func workStatus(work *workv1.ManifestWork, ready bool) (status workv1.ManifestWorkStatus, release string, err error) {
	status.Conditions = slices.Clone(work.Status.Conditions)
	affirm(&status.Conditions, workv1.WorkApplied, "AppliedManifestWorkComplete", work.Generation)
	affirm(&status.Conditions, workv1.WorkAvailable, "ResourcesAvailable", work.Generation)
	for i, manifest := range work.Spec.Workload.Manifests {
		var head metav1.PartialObjectMetadata
		if err := json.Unmarshal(manifest.Raw, &head); err != nil {
			return status, "", err
		}
		resource, _ := meta.UnsafeGuessKindToResource(head.GroupVersionKind())
		entry := workv1.ManifestCondition{ResourceMeta: workv1.ManifestResourceMeta{
			Ordinal: int32(i), Group: resource.Group, Version: resource.Version, Kind: head.Kind, Resource: resource.Resource, Namespace: head.Namespace, Name: head.Name,
		}}
		if before := work.Status.ResourceStatus.Manifests; i < len(before) {
			entry.Conditions = slices.Clone(before[i].Conditions)
		}
		affirm(&entry.Conditions, workv1.ManifestApplied, "AppliedManifestComplete", 0)
		affirm(&entry.Conditions, workv1.ManifestAvailable, "ResourceAvailable", 0)
		affirm(&entry.Conditions, "StatusFeedbackSynced", "StatusFeedbackSynced", 0)
		if head.Labels[ReleaseLabel] != "" {
			release = head.Labels[ReleaseLabel]
		}
		for _, config := range work.Spec.ManifestConfigs {
			if !selects(config.ResourceIdentifier, entry.ResourceMeta) {
				continue
			}
			live, err := liveObject(manifest, work.Generation, ready)
			if err != nil {
				return status, "", err
			}
			if err := feedBack(&entry, config, live); err != nil {
				return status, "", err
			}
		}
		status.ResourceStatus.Manifests = append(status.ResourceStatus.Manifests, entry)
	}
	return status, release, nil
}

func affirm(list *[]metav1.Condition, kind, reason string, generation int64) {
	meta.SetStatusCondition(list, metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: reason, ObservedGeneration: generation})
}

func selects(id workv1.ResourceIdentifier, object workv1.ManifestResourceMeta) bool {
	name, _ := path.Match(id.Name, object.Name)
	namespace, _ := path.Match(id.Namespace, object.Namespace)
	return id.Group == object.Group && id.Resource == object.Resource && name && namespace
}

// liveObject returns a manifest as a cluster would hold it.
func liveObject(manifest workv1.Manifest, generation int64, ready bool) (*unstructured.Unstructured, error) {
	live := &unstructured.Unstructured{}
	if err := live.UnmarshalJSON(manifest.Raw); err != nil || live.GetKind() != "Deployment" {
		return live, err
	}
	live.SetGeneration(generation)
	replicas, _, err := unstructured.NestedInt64(live.Object, "spec", "replicas")
	status := map[string]any{"observedGeneration": generation, "replicas": replicas, "updatedReplicas": replicas}
	if ready {
		status["readyReplicas"], status["availableReplicas"] = replicas, replicas
		status["conditions"] = []any{
			map[string]any{"type": "Available", "status": "True", "reason": "MinimumReplicasAvailable"},
			map[string]any{"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"},
		}
	}
	live.Object["status"] = status
	return live, err
}

func feedBack(entry *workv1.ManifestCondition, config workv1.ManifestConfigOption, live *unstructured.Unstructured) error {
	for _, rule := range config.ConditionRules {
		meta.SetStatusCondition(&entry.Conditions, health.Evaluate(rule, live))
	}
	for _, rule := range config.FeedbackRules {
		paths := rule.JsonPaths
		if rule.Type == workv1.WellKnownStatusType {
			paths = wellKnown
		}
		for _, p := range paths {
			value, err := valueAt(live, p.Path)
			if err != nil {
				return fmt.Errorf("feedback %s: %w", p.Name, err)
			}
			if value != nil {
				entry.StatusFeedbacks.Values = append(entry.StatusFeedbacks.Values, workv1.FeedbackValue{Name: p.Name, Value: *value})
			}
		}
	}
	return nil
}

// valueAt returns nil for a field that is not set.
func valueAt(live *unstructured.Unstructured, expression string) (*workv1.FieldValue, error) {
	query := jsonpath.New("").AllowMissingKeys(true)
	if err := query.Parse("{" + expression + "}"); err != nil {
		return nil, err
	}
	found, err := query.FindResults(live.Object)
	if err != nil || len(found) == 0 || len(found[0]) == 0 {
		return nil, err
	}
	switch value := found[0][0].Interface().(type) {
	case int64:
		return &workv1.FieldValue{Type: workv1.Integer, Integer: &value}, nil
	case string:
		return &workv1.FieldValue{Type: workv1.String, String: &value}, nil
	case bool:
		return &workv1.FieldValue{Type: workv1.Boolean, Boolean: &value}, nil
	default:
		raw, err := json.Marshal(value)
		return &workv1.FieldValue{Type: workv1.JsonRaw, JsonRaw: new(string(raw))}, err
	}
}

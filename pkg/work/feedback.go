package work

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	workv1 "open-cluster-management.io/api/work/v1"
)

const (
	// feedbackPrefix keeps our names for feedback apart from the template's.
	feedbackPrefix = "ww/"
	markProbe      = "release"
)

// A probe is one scalar that a klusterlet feeds back: "status.replicas", or "Ready.reason" for a field of a condition.
type probe string

func probes(lists ...string) (all []probe) {
	for name := range strings.FieldsSeq(strings.Join(lists, " ")) {
		all = append(all, probe(name))
	}
	return all
}

const (
	generations = "metadata.generation metadata.deletionTimestamp status.observedGeneration"
	replicas    = "spec.replicas status.replicas status.readyReplicas"
)

// probesByKind are what health.Judge reads of each kind.
var probesByKind = map[schema.GroupKind][]probe{
	deploymentKind: probes(generations, replicas, "status.updatedReplicas status.availableReplicas",
		"Available.status Progressing.status Progressing.reason ReplicaFailure.status ReplicaFailure.reason ReplicaFailure.message"),
	{Group: "apps", Kind: "StatefulSet"}: probes(generations, replicas, "status.updatedReplicas status.currentReplicas status.currentRevision status.updateRevision"),
	{Group: "apps", Kind: "ReplicaSet"}:  probes(generations, replicas, "status.availableReplicas status.fullyLabeledReplicas"),
	daemonSetKind: probes(generations,
		"status.desiredNumberScheduled status.currentNumberScheduled status.updatedNumberScheduled status.numberAvailable status.numberReady"),
	jobKind: probes("metadata.deletionTimestamp Complete.status Failed.status Failed.reason Suspended.status"),
	podKind: probes("metadata.deletionTimestamp status.phase status.reason Ready.status"),
}

var customProbes = probes(generations, "Ready.status Ready.reason Ready.message Ready.observedGeneration",
	"Stalled.status Stalled.reason Stalled.message Stalled.observedGeneration Reconciling.status")

func (o *object) probes() []probe {
	if o.custom {
		return customProbes
	}
	return probesByKind[o.groupKind()]
}

// condition returns the type and the field of a probe of a condition.
func (p probe) condition() (conditionType, field string, is bool) {
	conditionType, field, _ = strings.Cut(string(p), ".")
	return conditionType, field, conditionType != strings.ToLower(conditionType)
}

func (p probe) jsonPath() string {
	if conditionType, field, is := p.condition(); is {
		return fmt.Sprintf(".status.conditions[?(@.type==%q)].%s", conditionType, field)
	}
	return "." + string(p)
}

func feedbackRule(markPath string, probes []probe) workv1.FeedbackRule {
	rule := workv1.FeedbackRule{Type: workv1.JSONPathsType, JsonPaths: []workv1.JsonPath{{Name: feedbackPrefix + markProbe, Path: markPath}}}
	for _, p := range probes {
		rule.JsonPaths = append(rule.JsonPaths, workv1.JsonPath{Name: feedbackPrefix + string(p), Path: p.jsonPath()})
	}
	return rule
}

// feedback is what a klusterlet last read of an object.
type feedback []workv1.FeedbackValue

// get returns a string, an int64 or nil, as an unstructured object would hold it.
func (f feedback) get(name string) any {
	i := slices.IndexFunc(f, func(v workv1.FeedbackValue) bool { return v.Name == name })
	switch {
	case i >= 0 && f[i].Value.String != nil:
		return *f[i].Value.String
	case i >= 0 && f[i].Value.Integer != nil:
		return *f[i].Value.Integer
	}
	return nil
}

func (f feedback) says(p probe, value string) bool { return f.get(feedbackPrefix+string(p)) == value }

func (f feedback) number(name string) int64 {
	n, _ := f.get(name).(int64)
	return n
}

// skeleton rebuilds as much of the live object as health.Judge reads, less one condition.
func (o *object) skeleton(f feedback, without string) *unstructured.Unstructured {
	sections := map[string]map[string]any{"metadata": {"name": o.name, "namespace": o.namespace}, "spec": maps.Clone(o.spec), "status": {}}
	byType := map[string]map[string]any{}
	var conditions []any
	for _, p := range o.probes() {
		value := f.get(feedbackPrefix + string(p))
		section, field, isCondition := p.condition()
		switch {
		case value == nil || section == without:
		case !isCondition:
			sections[section][field] = value
		case byType[section] == nil:
			byType[section] = map[string]any{"type": section, field: value}
			conditions = append(conditions, byType[section])
		default:
			byType[section][field] = value
		}
	}
	sections["status"]["conditions"] = conditions
	// The controller's own verdict on the deadline is in the condition, where it may have been left out.
	delete(sections["spec"], "progressDeadlineSeconds")
	obj := &unstructured.Unstructured{Object: map[string]any{"metadata": sections["metadata"], "spec": sections["spec"], "status": sections["status"]}}
	obj.SetGroupVersionKind(o.groupKind().WithVersion("v1"))
	return obj
}

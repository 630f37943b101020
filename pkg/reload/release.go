package reload

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/render"
)

const (
	// StampAnnotation is on the pod template of a workload from the first release that changes one of its sources.
	StampAnnotation = v1alpha1.GroupName + "/config-digest"
	// releasedAnnotation, on a workload that also asks for reloads on the cluster, lists the sources that those leave out.
	releasedAnnotation = v1alpha1.GroupName + "/release-sources"
)

// inRelease are the options for the sources that come with a workload.
var inRelease = Options{All: true, OnCreate: true, OnDelete: true}

// ID names a workload or a source.
type ID struct{ Kind, Namespace, Name string }

func (id ID) String() string { return id.Kind + " " + id.Namespace + "/" + id.Name }

// Memory is what a cluster's releases of one addon hand on: a record for each workload, by its ID.
type Memory map[string]Record

// Release is the workloads and the sources among what a cluster runs of an addon.
type Release struct {
	workloads []member
	sources   map[string]map[Source]supplied
}

type member struct {
	*Workload
	id     ID
	object *unstructured.Unstructured
}

type supplied struct {
	object *unstructured.Unstructured
	// fixed says that no release changes it, and shared that the cluster may keep other values than the manifest's.
	fixed, shared bool
}

// ReleaseOf finds the workloads and the sources in a render, which may be nil.
func ReleaseOf(result *render.Result) *Release {
	r := &Release{sources: map[string]map[Source]supplied{}}
	if result == nil {
		return r
	}
	for _, obj := range result.Objects {
		id := ID{obj.GetKind(), cmp.Or(obj.GetNamespace(), result.DefaultNamespace), obj.GetName()}
		if w := Parse(obj); w != nil {
			// A CronJob's next Job has the new content anyway.
			if fixed, _ := updatesOf(result, Kinds[w.Kind].Group, Kinds[w.Kind].Resource, id); !fixed && w.Kind != CronJob {
				w.released = nil
				r.workloads = append(r.workloads, member{w, id, obj})
			}
		} else if obj.GetAPIVersion() == "v1" && slices.Contains(SourceKinds, id.Kind) {
			if r.sources[id.Namespace] == nil {
				r.sources[id.Namespace] = map[Source]supplied{}
			}
			fixed, shared := updatesOf(result, "", strings.ToLower(id.Kind)+"s", id)
			r.sources[id.Namespace][SourceOf(id.Kind, id.Name)] = supplied{obj, fixed, shared}
		}
	}
	return r
}

func updatesOf(result *render.Result, group, resource string, id ID) (fixed, shared bool) {
	s := render.ConfigFor(result.ManifestConfigs, workv1.ResourceIdentifier{Group: group, Resource: resource, Namespace: id.Namespace, Name: id.Name}).UpdateStrategy
	if s == nil {
		return false, false
	}
	fixed = s.Type == workv1.UpdateStrategyTypeCreateOnly || s.Type == workv1.UpdateStrategyTypeReadOnly
	return fixed, fixed || s.ServerSideApply != nil && len(s.ServerSideApply.IgnoreFields) > 0
}

func (r *Release) followedBy(w member) []Source {
	return w.Followed(inRelease, func(string) []Source { return slices.Collect(maps.Keys(r.sources[w.id.Namespace])) })
}

// UsesSources says whether any workload follows a source, in the release or not.
func (r *Release) UsesSources() bool {
	return slices.ContainsFunc(r.workloads, func(w member) bool { return len(r.followedBy(w)) > 0 })
}

// contents digests each of the release's sources at most once.
func (r *Release) contents(key Key) func(namespace string, source Source) Content {
	known := map[*unstructured.Unstructured]Content{}
	return func(namespace string, source Source) Content {
		s := r.sources[namespace][source]
		content, done := known[s.object]
		if !done && s.object != nil {
			content = key.Content(namespace, source, s.object.GetAnnotations(), DataOf(s.object))
			content.Ignore = content.Ignore || s.fixed
			known[s.object] = content
		}
		return content
	}
}

// Running returns what stands in a manifest's place before the release is applied, or nil.
type Running func(id ID, manifest *unstructured.Unstructured) (*unstructured.Unstructured, error)

// Among is Running for objects that are at hand.
func Among(objects []*unstructured.Unstructured, defaultNamespace string) Running {
	byID := map[ID]*unstructured.Unstructured{}
	for _, obj := range objects {
		if group := obj.GroupVersionKind().Group; group == Kinds[obj.GetKind()].Group {
			byID[ID{obj.GetKind(), cmp.Or(obj.GetNamespace(), defaultNamespace), obj.GetName()}] = obj
		}
	}
	return func(id ID, _ *unstructured.Unstructured) (*unstructured.Unstructured, error) { return byID[id], nil }
}

// Recall fills the gaps in a memory from what runs. That is how a workload that is adopted, or that comes from the
// other delivery, keeps its pod template unless this very release changes one of its sources.
func (r *Release) Recall(key Key, memory Memory, running Running) (Memory, error) {
	recalled := Memory{}
	for _, w := range r.workloads {
		record, known := memory[w.id.String()]
		followed := r.followedBy(w)
		if !known && len(followed) == 0 && len(memory) > 0 {
			// A memory leaves out the workloads that have neither a source nor a stamp.
			continue
		}
		if !known {
			live, err := running(w.id, w.object)
			if err != nil {
				return nil, err
			} else if live == nil {
				continue
			}
			record.Stamp = StampOf(live)
		}
		digests := map[Source]string{}
		if record.Key == key.id() {
			maps.Copy(digests, record.Sources)
		}
		for _, source := range followed {
			s := r.sources[w.id.Namespace][source]
			if s.object == nil || s.shared || digests[source] != "" {
				continue
			}
			kind, name := source.Split()
			live, err := running(ID{kind, w.id.Namespace, name}, s.object)
			if err != nil {
				return nil, err
			}
			if digests[source] = ""; live != nil {
				digests[source] = key.Content(w.id.Namespace, source, nil, DataOf(live)).Digest
			}
		}
		record.Key, record.Sources = key.id(), digests
		recalled[w.id.String()] = record
	}
	return recalled, nil
}

// Doubt is Recall for a cluster that runs some other release, of which nothing is known: every source may differ.
func (r *Release) Doubt(key Key, stamps map[string]string) Memory {
	memory := Memory{}
	for _, w := range r.workloads {
		record := Record{Key: key.id(), Stamp: stamps[w.id.String()], Sources: map[Source]string{}}
		for _, source := range r.followedBy(w) {
			if r.sources[w.id.Namespace][source].object != nil {
				record.Sources[source] = "unknown"
			}
		}
		memory[w.id.String()] = record
	}
	return memory
}

// Advance returns the memory once the release is applied, and why each workload restarts that does.
func (r *Release) Advance(key Key, last Memory) (next Memory, restarts map[ID]string) {
	next, restarts = Memory{}, map[ID]string{}
	contentOf := r.contents(key)
	for _, w := range r.workloads {
		sources := map[Source]Content{}
		for _, source := range r.followedBy(w) {
			sources[source] = contentOf(w.id.Namespace, source)
		}
		d := Decide(Input{Options: inRelease, Key: key, Workload: w.Workload, Record: last[w.id.String()], Sources: sources})
		if d.Restart {
			restarts[w.id] = d.Reason
		}
		if d.Record.Cause = ""; len(d.Record.Sources) > 0 || d.Record.Stamp != "" {
			next[w.id.String()] = d.Record
		}
	}
	return next, restarts
}

// Stamp writes a memory into the workloads' manifests.
func (r *Release) Stamp(memory Memory) {
	for _, w := range r.workloads {
		path := templatePath(w.Kind, "metadata", "annotations")
		if stamp := memory[w.id.String()].Stamp; stamp != "" && w.firstContainer != "" {
			mapAt(w.object.Object, path...)[StampAnnotation] = stamp
		} else {
			unstructured.RemoveNestedField(w.object.Object, append(path, StampAnnotation)...)
		}
		var released []string
		for _, source := range r.followedBy(w) {
			// One that comes empty is there to be filled on the cluster.
			if s := r.sources[w.id.Namespace][source]; w.AsksAtAll(Options{}) && s.object != nil && !s.shared && hasValue(s.object) {
				released = append(released, string(source))
			}
		}
		if len(released) > 0 {
			mapAt(w.object.Object, "metadata", "annotations")[releasedAnnotation] = strings.Join(released, ",")
		}
	}
}

// StampOf is empty for a workload that no release has restarted, and for any other object.
func StampOf(obj *unstructured.Unstructured) string {
	stamp, _, _ := unstructured.NestedString(obj.Object, templatePath(obj.GetKind(), "metadata", "annotations", StampAnnotation)...)
	return stamp
}

func hasValue(source *unstructured.Unstructured) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(DataOf(source))), func(value []byte) bool { return len(value) > 0 })
}

// mapAt makes the maps on the way that are absent or null.
func mapAt(object map[string]any, path ...string) map[string]any {
	for _, field := range path {
		inner, _ := object[field].(map[string]any)
		if inner == nil {
			inner = map[string]any{}
			object[field] = inner
		}
		object = inner
	}
	return object
}

// MemoryOf is the memory of a cluster that has these stamps, and already runs the release that comes next.
func MemoryOf(stamps map[string]string) Memory {
	memory := Memory{}
	for id, stamp := range stamps {
		memory[id] = Record{Stamp: stamp}
	}
	return memory
}

// Stamps has those of the workloads that a release has restarted.
func (m Memory) Stamps() map[string]string {
	stamps := map[string]string{}
	for id, record := range m {
		if record.Stamp != "" {
			stamps[id] = record.Stamp
		}
	}
	return stamps
}

// Restarts says which workloads a change of sources restarts on the way from one render to another, and why.
func Restarts(before, after *render.Result) map[ID]string {
	// No digest leaves this function.
	var key Key
	last, _ := ReleaseOf(before).Advance(key, nil)
	_, restarts := ReleaseOf(after).Advance(key, last)
	return restarts
}

// RestartsOver is Restarts for a cluster that runs these objects, and has no memory.
func RestartsOver(running []*unstructured.Unstructured, result *render.Result) map[ID]string {
	var key Key
	release := ReleaseOf(result)
	// Objects that are at hand give no error.
	last, _ := release.Recall(key, nil, Among(running, result.DefaultNamespace))
	_, restarts := release.Advance(key, last)
	return restarts
}

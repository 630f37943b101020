package work

import (
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/reload"
	"github.com/wheelwright-ocm/wheelwright/pkg/render"
)

// memoryAnnotation is on the first work, which is written no later than any object that rests on it.
const (
	memoryAnnotation = v1alpha1.GroupName + "/reloads"
	memoryFormat     = 1
)

type storedMemory struct {
	Format    int           `json:"format"`
	Workloads reload.Memory `json:"workloads"`
}

// Remember has the plan's first work carry what the next release needs in order to tell which workloads it restarts.
func (p *Plan) Remember(memory reload.Memory) error {
	if len(memory) == 0 {
		return nil
	}
	encoded, err := json.Marshal(storedMemory{memoryFormat, memory})
	p.annotate(memoryAnnotation, string(encoded))
	return err
}

// ReadMemory is empty if the works have none, or a malformed one: their manifests then tell the same.
func ReadMemory(addon string, works []*workv1.ManifestWork) (reload.Memory, error) {
	var stored storedMemory
	w := named(works, deployPrefix(addon)+"0")
	if readable := w != nil && json.Unmarshal([]byte(w.Annotations[memoryAnnotation]), &stored) == nil; !readable {
		return nil, nil
	}
	if err := render.CheckFormat(stored.Format, memoryFormat); err != nil {
		return nil, fmt.Errorf("the annotation %s of ManifestWork %s: %w", memoryAnnotation, w.Name, err)
	}
	return stored.Workloads, nil
}

// Manifests decodes the objects in works.
func Manifests(works ...*workv1.ManifestWork) (objects []*unstructured.Unstructured, err error) {
	for _, w := range works {
		for i, manifest := range w.Spec.Workload.Manifests {
			object := &unstructured.Unstructured{}
			// The decoder's error would quote the manifest.
			if object.UnmarshalJSON(manifest.Raw) != nil {
				return nil, fmt.Errorf("manifest %d of ManifestWork %s is not a Kubernetes object", i, w.Name)
			}
			objects = append(objects, object)
		}
	}
	return objects, nil
}

// sourcesFirst holds back a work with stamped workloads until those before it, which have their sources, are applied.
// A klusterlet keeps no order among works.
func (p *Plan) sourcesFirst(steps []Step, live []*workv1.ManifestWork) []Step {
	var behind bool
	for _, part := range p.parts {
		i := slices.IndexFunc(steps, func(s Step) bool { return s.Name == part.name })
		if i >= 0 && behind && part.stamped && steps[i].Op == Write {
			steps[i].Op = Wait
		}
		behind = behind || i >= 0 || !Current(named(live, part.name))
	}
	return steps
}

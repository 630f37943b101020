package work

import (
	"encoding/json"
	"fmt"
	"slices"

	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/helm"
	"github.com/wheelwright-ocm/wheelwright/pkg/render"
)

const (
	noteAnnotation = v1alpha1.GroupName + "/chart"
	noteFormat     = 1
)

// Note is what the hub remembers of a chart on one cluster. It is an annotation of the first work, so it is written
// with the objects that rest on it. It is as secret as they are, and a cluster that edits it affects only itself.
type Note struct {
	Format int `json:"format"`
	helm.Memory
	// Release is the one whose objects are in the works, and Pending its operation while hooks are still to follow.
	Release string         `json:"release,omitempty"`
	Pending helm.Operation `json:"pending,omitempty"`
}

// ReadNote is zero if the works have none. Values that were generated for hooks which are running count too.
func ReadNote(addon string, works []*workv1.ManifestWork) (Note, error) {
	var notes [2]Note
	for i, name := range []string{deployPrefix(addon) + "0", chartHookPrefix(addon) + "0"} {
		w := named(works, name)
		if w == nil || w.Annotations[noteAnnotation] == "" {
			continue
		}
		// One that is malformed has no format.
		_ = json.Unmarshal([]byte(w.Annotations[noteAnnotation]), &notes[i])
		if err := render.CheckFormat(notes[i].Format, noteFormat); err != nil {
			return Note{}, fmt.Errorf("the annotation %s of ManifestWork %s: %w", noteAnnotation, name, err)
		}
	}
	if notes[1].Generated != nil {
		notes[0].Generated = notes[1].Generated
	}
	return notes[0], nil
}

// Note has the plan's first work carry a note.
func (p *Plan) Note(note Note) error {
	note.Format = noteFormat
	encoded, err := json.Marshal(note)
	p.annotate(noteAnnotation, string(encoded))
	return err
}

func (p *Plan) annotate(key, value string) {
	if len(p.parts) == 0 {
		return
	}
	first := p.parts[0]
	if first.annotations == nil {
		first.annotations = map[string]string{}
	}
	first.annotations[key] = value
}

// Noted says whether the works have the planned note.
func (p *Plan) Noted(live []*workv1.ManifestWork) bool {
	w := named(live, p.parts[0].name)
	return w != nil && p.parts[0].annotates(w)
}

func (p *part) annotates(w *workv1.ManifestWork) bool {
	return !slices.ContainsFunc([]string{noteAnnotation, stageAnnotation, memoryAnnotation}, func(key string) bool { return w.Annotations[key] != p.annotations[key] })
}

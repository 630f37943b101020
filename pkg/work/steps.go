package work

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

// writtenAnnotation is "v1 <digest of the spec> <generation>". Any edit of the spec raises the work's generation past
// it, so the hub knows a work to be as it wrote it without holding, or comparing, a single manifest.
const writtenAnnotation = v1alpha1.GroupName + "/written"

func stamp(digest string, generation int64) string {
	return "v1 " + digest + " " + strconv.FormatInt(generation, 10)
}

// stampOf returns the digest that a work was written with, and whether it is still as it was written.
func stampOf(w *workv1.ManifestWork) (digest string, intact bool) {
	written := w.Annotations[writtenAnnotation]
	if words := strings.Fields(written); len(words) == 3 {
		digest = words[1]
	}
	return digest, written == stamp(digest, w.Generation)
}

// Op is a kind of step.
type Op int

// The kinds of step.
const (
	// Write creates or replaces a work with what Plan.Work gives.
	Write Op = iota
	// Release has the klusterlet let go of the objects that Step.Keep picks: see Orphan.
	Release
	// Delete deletes a work.
	Delete
	// Wait is for the klusterlet to catch up with a work.
	Wait
)

// Step is what one work needs next.
type Step struct {
	Op   Op
	Name string
	// Live is nil if the work does not exist.
	Live  *workv1.ManifestWork
	Keep  Keep
	rerun rerun
}

// Reruns says whether the step begins to run Jobs or Pods again.
func (s Step) Reruns() bool { return s.Op == Write && s.rerun.phase == taking }

// Steps says what brings the live works closer to the plan. It is empty once they are as planned.
func (p *Plan) Steps(live []*workv1.ManifestWork) []Step {
	var steps []Step
	for _, part := range p.parts {
		w := named(live, part.name)
		step := Step{Op: Write, Name: part.name, Live: w, rerun: p.nextRerun(part, w)}
		switch {
		case w != nil && w.DeletionTimestamp != nil:
			step.Op = Wait
		case step.rerun.phase == dropping && len(step.rerun.positions) == len(part.objects):
			// OCM refuses a work that is empty.
			step.Op = Delete
		case w != nil && w.Annotations[writtenAnnotation] == stamp(step.rerun.digest(part), w.Generation) && p.claims(w) && part.annotates(w):
			continue
		}
		steps = append(steps, step)
	}
	for _, w := range live {
		if p.part(w.Name) == nil && w.DeletionTimestamp == nil {
			steps = append(steps, Step{Op: Delete, Name: w.Name, Live: w})
		}
	}
	if first := p.safeguards(steps, len(live) > 1 || len(p.parts) > 1); len(first) > 0 {
		return first
	}
	return p.sourcesFirst(steps, live)
}

// safeguards are what must be over before any of the steps is taken: a klusterlet deletes what leaves a work, even if
// another is about to take it.
func (p *Plan) safeguards(steps []Step, several bool) (first []Step) {
	for _, step := range steps {
		w := step.Live
		if w == nil || step.Op == Wait || untouched(w) {
			continue
		}
		if keep := p.leaving(w); !Orphaned(w, keep) {
			first = append(first, Step{Op: Release, Name: w.Name, Live: w, Keep: keep})
		} else if several && !Current(w) {
			// Only its status says what it holds.
			first = append(first, Step{Op: Wait, Name: w.Name, Live: w})
		}
	}
	return first
}

func (p *Plan) part(name string) *part {
	if i := slices.IndexFunc(p.parts, func(part *part) bool { return part.name == name }); i >= 0 {
		return p.parts[i]
	}
	return nil
}

func named(works []*workv1.ManifestWork, name string) *workv1.ManifestWork {
	if i := slices.IndexFunc(works, func(w *workv1.ManifestWork) bool { return w.Name == name }); i >= 0 {
		return works[i]
	}
	return nil
}

func statusOf(w *workv1.ManifestWork, o *object) *workv1.ManifestCondition {
	for i, m := range w.Status.ResourceStatus.Manifests {
		if r := refOf(m.ResourceMeta); r == o.ref || r == (ref{o.group, o.kind, "", o.name}) {
			return &w.Status.ResourceStatus.Manifests[i]
		}
	}
	return nil
}

// claims says whether a work's metadata is as planned.
func (p *Plan) claims(w *workv1.ManifestWork) bool {
	owner := metav1.GetControllerOfNoCopy(w)
	return owner != nil && owner.UID == p.owner.UID && w.Labels[addonv1alpha1.AddonLabelKey] == p.addon && madeFrom(w, p.hashes)
}

// Work returns what a Write step writes, which keeps what others have put in the live work's metadata. The plan must not be trimmed.
func (p *Plan) Work(step Step) (*workv1.ManifestWork, error) {
	part := p.part(step.Name)
	var objects []*object
	for i, o := range part.objects {
		if !step.rerun.has(dropping, i) {
			objects = append(objects, o)
		}
	}
	w := &workv1.ManifestWork{Spec: p.spec(objects, part.spareConfigs)}
	for i, o := range part.objects {
		if step.rerun.has(taking, i) {
			leaveAsItIs(&w.Spec, o.identifier())
		}
	}
	if step.Live != nil {
		step.Live.ObjectMeta.DeepCopyInto(&w.ObjectMeta)
	}
	hashes, err := json.Marshal(p.hashes)
	if err != nil {
		return nil, err
	}
	digest := step.rerun.digest(part)
	written := stamp(digest, w.Generation+1)
	if last := w.Annotations[writtenAnnotation]; last == written || last == stamp(digest, w.Generation) {
		// The spec is the same, which the first of these learns from a write that did not raise the generation.
		written = stamp(digest, w.Generation)
	}
	w.Name = part.name
	metav1.SetMetaDataLabel(&w.ObjectMeta, addonv1alpha1.AddonLabelKey, p.addon)
	delete(w.Labels, addonv1alpha1.AddonNamespaceLabelKey)
	metav1.SetMetaDataAnnotation(&w.ObjectMeta, workv1.ManifestConfigSpecHashAnnotationKey, string(hashes))
	metav1.SetMetaDataAnnotation(&w.ObjectMeta, writtenAnnotation, written)
	delete(w.Annotations, noteAnnotation)
	delete(w.Annotations, memoryAnnotation)
	maps.Copy(w.Annotations, part.annotations)
	w.OwnerReferences = append(slices.DeleteFunc(w.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind == p.owner.Kind }), p.owner)
	return w, nil
}

// Adopts says whether the works are those that OCM's addon manager wrote for the planned configs.
func (p *Plan) Adopts(live []*workv1.ManifestWork) bool {
	return len(live) > 0 && !slices.ContainsFunc(live, func(w *workv1.ManifestWork) bool {
		digest, intact := stampOf(w)
		// OCM's manager may leave the annotation on a work that it takes back.
		ours := intact || slices.ContainsFunc(p.parts, func(part *part) bool { return strings.HasPrefix(digest, part.digest) })
		return ours || w.DeletionTimestamp != nil || !madeFrom(w, p.hashes)
	})
}

package work

import (
	"slices"

	workv1 "open-cluster-management.io/api/work/v1"
)

// Covers says whether the works hold nothing but objects of the plan, so that whoever takes over its release leaves
// nothing behind. Releasing the works does not change the answer.
func (p *Plan) Covers(live []*workv1.ManifestWork) bool {
	planned := p.index()
	return !slices.ContainsFunc(live, func(w *workv1.ManifestWork) bool {
		// Only its status says what a work holds.
		known := Current(w) || untouched(w) || orphansAll(w.Spec.DeleteOption) || w.DeletionTimestamp != nil
		return !known || slices.ContainsFunc(toKeep(w, nil), func(m workv1.ManifestCondition) bool { return planned[refOf(m.ResourceMeta)].object == nil })
	})
}

package work

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	workv1 "open-cluster-management.io/api/work/v1"
)

// Keep picks the objects of a work that have to survive a change to it. Nil picks them all.
type Keep func(workv1.ManifestResourceMeta) bool

// Current says whether the klusterlet has tried to apply the work as it is now.
func Current(w *workv1.ManifestWork) bool {
	applied := meta.FindStatusCondition(w.Status.Conditions, workv1.WorkApplied)
	return applied != nil && applied.ObservedGeneration == w.Generation
}

// untouched says that no klusterlet has begun on the work: each puts its finalizer on first.
func untouched(w *workv1.ManifestWork) bool {
	return len(w.Finalizers) == 0 && len(w.Status.Conditions) == 0
}

// Orphaned says whether the klusterlet has let go of the objects to keep, which it does only on applying each again.
// They then survive their removal from the work, and its deletion, at this resourceVersion.
func Orphaned(w *workv1.ManifestWork, keep Keep) bool {
	if keep == nil && !untouched(w) && (!Current(w) || !orphansAll(w.Spec.DeleteOption)) {
		return false
	}
	return !slices.ContainsFunc(toKeep(w, keep), func(m workv1.ManifestCondition) bool {
		return !Current(w) || !orphans(w.Spec.DeleteOption, identifierOf(m.ResourceMeta)) || stuck(m)
	})
}

// Orphan edits a whole work so that Orphaned comes true once the klusterlet has applied it, and says whether that changed it.
func Orphan(w *workv1.ManifestWork, keep Keep) (changed bool) {
	if keep == nil && !orphansAll(w.Spec.DeleteOption) {
		w.Spec.DeleteOption, changed = &workv1.DeleteOption{PropagationPolicy: workv1.DeletePropagationPolicyTypeOrphan}, true
	}
	for _, m := range toKeep(w, keep) {
		id := identifierOf(m.ResourceMeta)
		changed = orphanOne(&w.Spec, id) || changed
		if stuck(m) {
			changed = leaveAsItIs(&w.Spec, id) || changed
		}
	}
	return changed
}

func toKeep(w *workv1.ManifestWork, keep Keep) (kept []workv1.ManifestCondition) {
	for _, m := range w.Status.ResourceStatus.Manifests {
		if m.ResourceMeta.Resource != "" && (keep == nil || keep(m.ResourceMeta)) {
			kept = append(kept, m)
		}
	}
	return kept
}

// stuck says that the object may exist and could not be applied, so that it may still have its owner reference.
func stuck(m workv1.ManifestCondition) bool {
	return meta.IsStatusConditionFalse(m.Conditions, workv1.ManifestApplied) && !meta.IsStatusConditionFalse(m.Conditions, workv1.ManifestAvailable)
}

// leaveAsItIs has the klusterlet change nothing of an object but its owner reference.
func leaveAsItIs(spec *workv1.ManifestWorkSpec, id workv1.ResourceIdentifier) (changed bool) {
	config := workv1.ManifestConfigOption{ResourceIdentifier: id}
	if i := slices.IndexFunc(spec.ManifestConfigs, func(c workv1.ManifestConfigOption) bool { return c.ResourceIdentifier == id }); i >= 0 {
		config = spec.ManifestConfigs[i]
		if s := config.UpdateStrategy; s != nil && (s.Type == workv1.UpdateStrategyTypeCreateOnly || s.Type == workv1.UpdateStrategyTypeReadOnly) {
			return false
		}
	}
	config.UpdateStrategy = &workv1.UpdateStrategy{Type: workv1.UpdateStrategyTypeCreateOnly}
	spec.ManifestConfigs = slices.Insert(spec.ManifestConfigs, 0, config)
	return true
}

func identifierOf(m workv1.ManifestResourceMeta) workv1.ResourceIdentifier {
	return workv1.ResourceIdentifier{Group: m.Group, Resource: m.Resource, Namespace: m.Namespace, Name: m.Name}
}

func orphansAll(option *workv1.DeleteOption) bool {
	return option != nil && option.PropagationPolicy == workv1.DeletePropagationPolicyTypeOrphan
}

func rulesOf(option *workv1.DeleteOption) []workv1.OrphaningRule {
	if option == nil || option.PropagationPolicy != workv1.DeletePropagationPolicyTypeSelectivelyOrphan || option.SelectivelyOrphan == nil {
		return nil
	}
	return option.SelectivelyOrphan.OrphaningRules
}

func orphans(option *workv1.DeleteOption, id workv1.ResourceIdentifier) bool {
	return orphansAll(option) || slices.Contains(rulesOf(option), workv1.OrphaningRule(id))
}

func orphanOne(spec *workv1.ManifestWorkSpec, id workv1.ResourceIdentifier) (changed bool) {
	if orphans(spec.DeleteOption, id) {
		return false
	}
	spec.DeleteOption = &workv1.DeleteOption{
		PropagationPolicy: workv1.DeletePropagationPolicyTypeSelectivelyOrphan,
		SelectivelyOrphan: &workv1.SelectivelyOrphan{OrphaningRules: append(rulesOf(spec.DeleteOption), workv1.OrphaningRule(id))},
	}
	return true
}

// Spares picks the objects of a work that outlive the addon. Without a plan it knows only of their kinds.
func (p *Plan) Spares(w *workv1.ManifestWork) Keep {
	if p == nil {
		p = &Plan{}
	}
	planned := p.index()
	return func(m workv1.ManifestResourceMeta) bool {
		if o := planned[refOf(m)].object; o != nil {
			return p.keeps(o)
		}
		// A work of ours already has a rule for each such object, unless its manifest asked for the opposite.
		return orphans(p.deleteOption, identifierOf(m)) || refOf(m).holdsData() && w.Annotations[writtenAnnotation] == ""
	}
}

// leaving picks the objects that the plan takes out of a work and that must not be deleted for it.
func (p *Plan) leaving(w *workv1.ManifestWork) Keep {
	planned, spares := p.index(), p.Spares(w)
	return func(m workv1.ManifestResourceMeta) bool {
		if to := planned[refOf(m)].part; to != nil {
			return to.name != w.Name
		}
		return spares(m)
	}
}

package repos

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/revision"
)

// count sets how many clusters run the commit, and returns why not all do. It reads no cluster's own objects.
func count(status *v1alpha1.AddOnRepoStatus, log revision.Log, rolloutOf func(addon string) (rollout *v1alpha1.AddOnRollout, expected bool)) (worst *problem) {
	status.ClusterCounts = v1alpha1.ClusterCounts{}
	edited := editsSince(status, log)
	for i := range status.AddOns {
		addon := &status.AddOns[i]
		var why *problem
		rollout, expected := rolloutOf(addon.Name)
		addon.ClusterCounts, why = countAddOn(rollout)
		if log.Head() < status.Revision || expected && (rollout == nil || rollout.Status.Published < log.Published(addon.Name)) {
			addon.ReadyClusters, why = 0, reconciling(string(v1alpha1.PhaseProgressing), "its rollout has yet to begin")
		} else if edited[addon.Name] != nil {
			addon.ReadyClusters, why = 0, edited[addon.Name]
		}
		status.ReadyClusters += addon.ReadyClusters
		status.DesiredReadyClusters += addon.DesiredReadyClusters
		if why != nil && (worst == nil || worst.condition != v1alpha1.ConditionStalled && why.condition == v1alpha1.ConditionStalled) {
			worst = &problem{why.condition, why.reason, "addon " + addon.Name + ": " + why.message}
		}
	}
	return worst.of(status.Commit)
}

func countAddOn(rollout *v1alpha1.AddOnRollout) (counts v1alpha1.ClusterCounts, why *problem) {
	if rollout == nil {
		return counts, nil
	}
	var message string
	if ready := meta.FindStatusCondition(rollout.Status.Conditions, v1alpha1.ConditionReady); ready != nil {
		message = ready.Message
	}
	switch phase := rollout.Status.Phase; phase {
	case v1alpha1.PhaseCompleted, v1alpha1.PhaseIdle:
	case v1alpha1.PhaseBlocked, v1alpha1.PhaseHalted, v1alpha1.PhaseRollingBack, v1alpha1.PhaseRolledBack:
		why = stalled(string(phase), "%s", message)
	case "":
		why = reconciling(string(v1alpha1.PhaseProgressing), "%s", message)
	default:
		why = reconciling(string(phase), "%s", message)
	}
	for _, placement := range rollout.Status.Placements {
		counts.DesiredReadyClusters += placement.Progress.Clusters - placement.Progress.Leaving
		switch {
		case placement.Pin != nil:
			why = stalled(string(v1alpha1.PhaseRolledBack), "revision %d has rolled it back, which stands until a commit changes its configs", placement.Pin.Revision)
		case placement.Rejected == nil && placement.Phase != v1alpha1.PhaseBlocked:
			counts.ReadyClusters += placement.Progress.Succeeded
		}
	}
	return counts, why
}

// editsSince finds the addons of which someone has changed one of the commit's objects.
func editsSince(status *v1alpha1.AddOnRepoStatus, log revision.Log) map[string]*problem {
	edits, unrestored := map[string]*problem{}, sets.New(status.Objects...)
	for _, r := range log {
		if r.Spec.Number <= status.Revision {
			break
		}
		if r.Spec.Kind == v1alpha1.RevisionGit {
			for _, c := range r.Spec.Changes {
				unrestored.Delete(c.ObjectRef)
			}
			continue
		}
		i := slices.IndexFunc(r.Spec.Changes, func(c v1alpha1.ObjectChange) bool { return c.Op.Writes() && unrestored.Has(c.ObjectRef) })
		for _, addon := range r.Spec.AddOns {
			switch {
			case i < 0 || !addon.Changed || edits[addon.Name] != nil:
			case r.Spec.Changes[i].Op == v1alpha1.OpDelete:
				edits[addon.Name] = reconciling(ReasonPublishing, "%s was deleted, and is to be restored", r.Spec.Changes[i].ObjectRef)
			default:
				edits[addon.Name] = stalled(ReasonEdited, "revision %d has changed %s, which stands until the next commit or a new forceSyncGeneration",
					r.Spec.Number, r.Spec.Changes[i].ObjectRef)
			}
		}
	}
	return edits
}

package migration

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/admission"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/reload"
	"github.com/wheelwright-ocm/wheelwright/pkg/render"
	"github.com/wheelwright-ocm/wheelwright/pkg/resolve"
	"github.com/wheelwright-ocm/wheelwright/pkg/rollout"
	"github.com/wheelwright-ocm/wheelwright/pkg/work"
)

// Check is the check of one addon. Give it each cluster's works with Compare, then call Finish.
type Check struct {
	report *Report
	addon  string
	// offered has what each cluster would be given, until that is compared.
	offered  map[string]*render.Release
	installs map[string]*rollout.Install
	adopted  sets.Set[string]
}

// Check takes the decision that a new hub would take for the addon, and reports what that refuses and removes.
func (h *Hub) Check(addon *addonv1alpha1.ClusterManagementAddOn, now time.Time, report *Report) (*Check, error) {
	c := &Check{report: report, addon: addon.Name, offered: map[string]*render.Release{}, installs: map[string]*rollout.Install{}, adopted: sets.New[string]()}
	in := rollout.Input{Now: now, Name: addon.Name, Addon: addon, Fleet: h, Catalog: &catalog{Hub: h, parsed: map[string]*render.Release{}, offered: c.offered}}
	for _, placement := range resolve.Placements(addon) {
		name := resolve.PlacementName(placement.PlacementRef)
		in.Selections = append(in.Selections, rollout.Select(h.placements[name], h.decisions[name]))
	}
	for _, object := range h.installs[addon.Name] {
		c.installs[object.Namespace] = &rollout.Install{ManagedClusterAddOn: object}
		in.Installs = append(in.Installs, c.installs[object.Namespace])
	}
	// The hub puts its finalizer on a ManagedClusterAddOn before it says anything about it, so it takes two decisions.
	for range 2 {
		decision := rollout.Decide(in)
		for _, step := range decision.Steps {
			if err := c.take(step); err != nil {
				return nil, err
			}
		}
		c.noteRollout(decision)
	}
	for name := range c.offered {
		if install := c.installs[name]; install == nil || install.DeletionTimestamp != nil || h.clusters[name].Labels[v1alpha1.DeliveryLabel] == v1alpha1.DeliveryDirect {
			delete(c.offered, name)
		}
	}
	return c, nil
}

func (c *Check) take(step rollout.Step) error {
	desired, err := step.Desired(nil)
	if err != nil {
		return err
	}
	switch configured := meta.FindStatusCondition(desired.Status.Conditions, addonv1alpha1.ManagedClusterAddOnConditionConfigured); {
	case step.Op == rollout.Create:
		c.add(Difference{Effect: Delivered, Message: "a placement selects the cluster, and it does not have the addon"}, step.Cluster)
	case step.Op == rollout.UpdateMetadata:
		c.installs[step.Cluster].ManagedClusterAddOn = desired
	case step.Admits && step.Admission.Adopted:
		c.adopted.Insert(step.Cluster)
	case step.Admission == nil && configured != nil && slices.Contains(configProblems, configured.Reason):
		c.add(Difference{Effect: Refused, Message: configured.Message}, step.Cluster)
	}
	return nil
}

var configProblems = []string{rollout.ReasonConfigNotFound, rollout.ReasonConfigInvalid, addonv1alpha1.ProgressingReasonConfigurationUnsupported}

func (c *Check) noteRollout(decision rollout.Decision) {
	for cluster := range decision.AbsentSince {
		c.add(Difference{Effect: Uninstalled, Message: "none of the addon's placements selects the cluster"}, cluster)
	}
	if decision.Rollout == nil {
		return
	}
	for _, placement := range decision.Rollout.Placements {
		if placement.Phase == v1alpha1.PhaseBlocked {
			c.add(Difference{Effect: Refused, Message: placement.Progress.Message})
		}
	}
}

func (c *Check) add(d Difference, clusters ...string) {
	d.Addon = c.addon
	c.report.add(d, clusters...)
}

// Compare reports how the addon's works on one cluster differ from those that Wheelwright would write.
func (c *Check) Compare(cluster string, works []*workv1.ManifestWork) {
	release := c.offered[cluster]
	if release == nil {
		return
	}
	delete(c.offered, cluster)
	c.report.Compared++
	works, _ = work.Sort(c.addon, works)
	differences, err := c.compare(release, c.installs[cluster].ManagedClusterAddOn, works)
	switch {
	case err != nil:
		differences = []Difference{{Effect: Refused, Message: err.Error()}}
	case len(works) == 0:
		differences = []Difference{{Effect: Delivered, Message: "the cluster has no ManifestWork of the addon"}}
	case !c.adopted.Has(cluster):
		differences = append(differences, Difference{Effect: Delivered, Message: "the cluster does not have the addon's current configs yet, and would take them in its turn"})
	}
	for _, d := range differences {
		c.add(d, cluster)
	}
}

// Finish reports the clusters that Compare was not given.
func (c *Check) Finish() {
	for cluster := range c.offered {
		c.Compare(cluster, nil)
	}
}

func (c *Check) compare(release *render.Release, install *addonv1alpha1.ManagedClusterAddOn, works []*workv1.ManifestWork) ([]Difference, error) {
	result, err := release.Render(c.addon, install.Namespace)
	if err != nil {
		return nil, err
	}
	inTemplate := sets.New[identity]()
	for _, object := range result.Objects {
		inTemplate.Insert(identify(object))
	}
	reload.ReleaseOf(result).Stamp(nil)
	plan, err := work.Deploy(install, admission.Admission{}, result)
	if err != nil {
		return nil, err
	}
	var planned []*workv1.ManifestWork
	for _, step := range plan.Steps(nil) {
		w, err := plan.Work(step)
		if err != nil {
			return nil, err
		}
		planned = append(planned, w)
	}
	before, err := objectsOf(works)
	if err != nil {
		return nil, err
	}
	after, err := objectsOf(planned)
	for id := range after {
		// A work of ours also creates the addon's namespace if that is missing, which it is not where the addon runs.
		if !inTemplate.Has(id) && before[id] == nil {
			delete(after, id)
		}
	}
	restarts := restartsBySources(before, result)
	return append(diffObjects(before, after), restarts...), err
}

func objectsOf(works []*workv1.ManifestWork) (map[identity]*unstructured.Unstructured, error) {
	manifests, err := work.Manifests(works...)
	objects := map[identity]*unstructured.Unstructured{}
	for _, object := range manifests {
		objects[identify(object)] = object
	}
	return objects, err
}

package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/render"
	"github.com/wheelwright-ocm/wheelwright/pkg/revision"
	"github.com/wheelwright-ocm/wheelwright/pkg/rollout"
	"github.com/wheelwright-ocm/wheelwright/pkg/snapshot"
	"github.com/wheelwright-ocm/wheelwright/pkg/source/chart"
	"github.com/wheelwright-ocm/wheelwright/pkg/trial"
)

// sampledMoves bounds the pairs of releases that are rendered to find what restarts: clusters may each have their own.
const sampledMoves = 16

// preview validates every addon that the draft reaches, and fills in the diff and the impact.
func (d *draft) preview(ctx context.Context, outcome *adminv1alpha1.Outcome) error {
	shown, changes := d.candidate, d.writes
	var order *v1alpha1.RollbackOrder
	if d.rollback != nil {
		if order = &d.rollback.RollbackOrder; d.rollback.pins {
			shown, changes = d.rollback.restored, d.world.Compare(d.rollback.restored)
		}
		if others := slices.DeleteFunc(slices.Clone(d.reached), func(addon string) bool { return addon == order.AddOn }); len(others) > 0 {
			d.warnings = append(d.warnings, fmt.Sprintf("this also changes %s, through objects shared with %s", strings.Join(others, ", "), order.AddOn))
		}
	}
	evidence, err := d.evidence(ctx, d.contents, d.reached, changes, d.world, shown)
	if err != nil {
		return err
	}
	mask := evidence.Mask()
	if err := d.tryWrites(ctx, mask); err != nil {
		return err
	}
	if outcome.Diff, err = revision.Diff(d.world, shown, changes, mask, d.reader(ctx)); err != nil {
		return err
	}
	for i := 0; d.rollback.pinning() && i < len(outcome.Diff); i++ {
		outcome.Diff[i].Op = adminv1alpha1.OpPin
	}

	f, err := d.survey(ctx, d.candidate, d.writes, d.reached...)
	if err != nil {
		return err
	}
	if d.Cluster != "" && f.Cluster(d.Cluster) == nil {
		return adminv1alpha1.CodeNotFound.Errorf("there is no cluster %q", d.Cluster)
	}
	for _, addon := range d.reached {
		forecast, err := d.validate(f, addon, order, mask)
		if err != nil {
			return err
		}
		impact, err := d.impact(f, addon, forecast, shown)
		if err != nil {
			return err
		}
		diff, err := d.clusterDiff(f, addon, forecast, evidence)
		if err != nil {
			return err
		}
		outcome.Impact, outcome.ClusterDiff = append(outcome.Impact, impact), append(outcome.ClusterDiff, diff...)
	}
	// A chart may make a name of any value.
	for _, impact := range outcome.Impact {
		for i, workload := range impact.Restarts {
			impact.Restarts[i] = mask.Text(workload)
		}
	}
	outcome.Warnings = d.warnings
	return nil
}

func (d *draft) validate(f *fleet, addon string, order *v1alpha1.RollbackOrder, mask *revision.Mask) (forecast rollout.Forecast, err error) {
	if !d.rollback.pinning() {
		if err := d.checkReferences(f, addon); err != nil {
			return forecast, err
		}
	}
	forecast, err = f.foresee(addon, order)
	if placement, broken := errors.AsType[misconfigured](err); broken {
		return forecast, d.invalid(placement.ref, "%v", placement.error)
	} else if err != nil {
		return forecast, err
	}
	return forecast, d.checkForecast(addon, forecast, mask)
}

func (d *draft) impact(f *fleet, addon string, forecast rollout.Forecast, shown revision.State) (adminv1alpha1.Impact, error) {
	var from, to string
	var tried bool
	moves, restarts, notes := sets.New[[2]string](), sets.New[string](), sets.New[string]()
	for _, o := range forecast.Clusters {
		if o.Effect == rollout.Installed && moves.Len() == 0 {
			to = shown.VersionName(addon, o.Release)
		}
		if o.Effect == rollout.Installed && !tried && o.Release.Chart().Archive != "" {
			tried = true
			if _, _, err := f.renderMove(addon, o); render.NeedsCluster(err) {
				notes.Insert(unrendered(addon, err))
			}
		}
		if o.Effect != rollout.Changed || len(o.Snapshots) == 0 {
			continue
		}
		move := [2]string{o.Install.Admission.Base, o.Release.ID}
		if moves.Has(move) || moves.Len() == sampledMoves {
			continue
		}
		if moves.Insert(move); moves.Len() == 1 {
			from, to = f.runningVersion(addon, o.Install), shown.VersionName(addon, o.Release)
		}
		before, after, err := f.renderMove(addon, o)
		if render.NeedsCluster(err) {
			notes.Insert(unrendered(addon, err))
			continue
		} else if err != nil {
			return adminv1alpha1.Impact{}, err
		}
		restarts.Insert(revision.Restarts(before, after)...)
		if before != nil && before.Namespace != after.Namespace && holds(before, before.Namespace) && holds(after, after.Namespace) {
			notes.Insert(fmt.Sprintf("%s moves from namespace %s to %s: its objects are made anew there, and the old ones deleted", addon, before.Namespace, after.Namespace))
		}
	}
	impact, warnings := revision.Impact(addon, from, to, forecast)
	impact.Restarts, d.warnings = sets.List(restarts), slices.Concat(d.warnings, warnings, sets.List(notes))
	return impact, nil
}

func unrendered(addon string, err error) string {
	return fmt.Sprintf("%s does not render without a real cluster, so only the first to take it will tell: %v", addon, err)
}

// holds says that a render has objects in the namespace.
func holds(result *render.Result, namespace string) bool {
	return slices.ContainsFunc(result.Objects, func(o *unstructured.Unstructured) bool { return o.GetNamespace() == namespace })
}

// runningVersion names what a cluster has, unless its template has been edited since.
func (f *fleet) runningVersion(addon string, install *rollout.Install) string {
	for _, name := range install.Admission.Snapshots {
		// One that cannot be read only has no name in the summary.
		if content, err := f.get(f.ctx, name); err == nil && content.ConfigGroupResource == v1alpha1.ChartArchiveResource {
			return chart.VersionIn(content)
		}
	}
	var release v1alpha1.Release
	for _, ref := range install.Status.ConfigReferences {
		config := v1alpha1.ReleaseConfig{}
		if config.ConfigGroupResource = ref.ConfigGroupResource; ref.DesiredConfig != nil {
			config.ConfigReferent, config.SpecHash = ref.DesiredConfig.ConfigReferent, ref.DesiredConfig.SpecHash
			release.Configs = append(release.Configs, config)
		}
	}
	return f.world.VersionName(addon, &release)
}

// renderMove renders what a cluster has and what it is to have. Either is nil if there is none, and the first also if it
// can no longer be rendered, which must not keep a fix from being published.
func (f *fleet) renderMove(addon string, o rollout.Outlook) (before, after *render.Result, err error) {
	renderAll := func(names []string) (*render.Result, error) {
		if len(names) == 0 {
			return nil, nil
		}
		release, err := f.Release(names)
		if err != nil {
			return nil, err
		}
		return release.Render(addon, o.Cluster)
	}
	if o.Install != nil && o.Install.Admission != nil {
		if before, err = renderAll(o.Install.Admission.Snapshots); errors.Is(err, trial.ErrUnavailable) && !snapshot.IsLost(err) {
			return nil, nil, err
		}
	}
	after, err = renderAll(o.Snapshots)
	return before, after, err
}

// clusterDiff shows how an addon's manifests change on the cluster that the request asks about.
func (d *draft) clusterDiff(f *fleet, addon string, forecast rollout.Forecast, evidence revision.Evidence) ([]adminv1alpha1.ObjectDiff, error) {
	i := slices.IndexFunc(forecast.Clusters, func(o rollout.Outlook) bool { return o.Cluster == d.Cluster })
	if i < 0 || forecast.Clusters[i].Effect == rollout.Stays {
		return nil, nil
	}
	o := forecast.Clusters[i]
	if o.Install != nil {
		for _, ref := range overridesOf(len(o.Snapshots) > 0, o.Install) {
			if err := d.require(f.ctx, needOn(ref, toRead, ", which cluster "+o.Cluster+" uses")); err != nil {
				return nil, err
			}
		}
	}
	before, after, err := f.renderMove(addon, o)
	if render.NeedsCluster(err) {
		// The impact has the warning.
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// What the cluster has now may be older than any object, and may have its own variables.
	was, is := revision.Rendering{Manifests: revision.ManifestsOf(before)}, revision.Rendering{Manifests: revision.ManifestsOf(after)}
	if is.Snapshots, err = f.getAll(f.ctx, o.Snapshots); err == nil && before != nil {
		was.Snapshots, err = f.getAll(f.ctx, o.Install.Admission.Snapshots)
	}
	if err != nil {
		return nil, err
	}
	return was.Manifests.Diff(is.Manifests, revision.Evidence{
		Objects:    slices.Concat(evidence.Objects, was.Manifests.Objects(), is.Manifests.Objects()),
		Snapshots:  slices.Concat(evidence.Snapshots, was.Snapshots, is.Snapshots),
		Renderings: slices.Concat(evidence.Renderings, []revision.Rendering{was, is}),
	}.Mask()), nil
}

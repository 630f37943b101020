package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/resolve"
	"github.com/wheelwright-ocm/wheelwright/pkg/revision"
	"github.com/wheelwright-ocm/wheelwright/pkg/rollout"
)

// tryWrites has the API server check the writes that it has not seen yet: deletions, and what a rollback restores.
func (d *draft) tryWrites(ctx context.Context, mask *revision.Mask) error {
	return each(d.writes, func(_ int, c revision.Change) error {
		if _, tried := d.sources[c.Ref]; tried {
			return nil
		}
		return d.refusal(c.Ref, mask, d.make(ctx, d.contents, c, dryRun, func(*unstructured.Unstructured) error { return nil }))
	})
}

// checkReferences refuses an addon that names what does not exist, and the deletion of one that another requires.
func (d *draft) checkReferences(f *fleet, addon string) error {
	ref, policyRef := revision.AddOnRef(addon), revision.PolicyRef(addon)
	if d.candidate[ref] == nil {
		if _, submitted := d.sources[policyRef]; submitted {
			return d.invalid(policyRef, "metadata.name: a policy is named like its addon, and there is no addon %q", addon)
		}
		return d.checkDependents(f, addon)
	}
	content, err := d.get(f.ctx, d.candidate[ref].Content)
	if err != nil {
		return err
	}
	references, err := revision.References(ref, content.Content)
	if err != nil {
		return invalidAt(d.sources[ref], err.Error())
	}
	for _, to := range references {
		switch namespaced := revision.KindOf(to.Ref.Kind).Namespaced; {
		case namespaced && to.Ref.Namespace == "":
			return d.invalid(ref, "%s: the reference to %s needs a namespace", to.Field, to.Ref)
		case !namespaced && to.Ref.Namespace != "":
			return d.invalid(ref, "%s: the reference to %s must have no namespace", to.Field, to.Ref)
		case d.candidate[to.Ref] == nil && d.world[to.Ref] != nil:
			return d.invalid(ref, "%s: still refers to %s, which this change deletes", to.Field, to.Ref)
		case d.candidate[to.Ref] == nil:
			return d.invalid(ref, "%s: %s", to.Field, missing(to.Ref))
		}
	}
	policy, err := f.policyOf(addon)
	for i, dependency := range policy.Dependencies {
		if dependency.Type != v1alpha1.Optional && d.candidate[revision.AddOnRef(dependency.Name)] == nil {
			return d.invalid(policyRef, "spec.dependencies[%d]: it requires addon %q, which does not exist", i, dependency.Name)
		}
	}
	return err
}

func missing(ref revision.Ref) string {
	if revision.KindOf(ref.Kind).Config {
		return resolve.Missing(revision.ConfigOf(ref))
	}
	return ref.String() + " does not exist"
}

func (d *draft) checkDependents(f *fleet, deleted string) error {
	if d.world[revision.AddOnRef(deleted)] == nil {
		return nil
	}
	for ref := range d.candidate {
		if ref.Kind != revision.PolicyKind || d.candidate[revision.AddOnRef(ref.Name)] == nil {
			continue
		}
		policy, err := f.policyOf(ref.Name)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(policy.Dependencies, func(on v1alpha1.Dependency) bool { return on.Name == deleted && on.Type != v1alpha1.Optional }) {
			return d.invalid(revision.AddOnRef(deleted), "addon %q requires it: delete that one too, or take the dependency out", ref.Name)
		}
	}
	return nil
}

// checkForecast refuses an addon that cannot roll out, and warns of single clusters that cannot take it.
func (d *draft) checkForecast(addon string, forecast rollout.Forecast, mask *revision.Mask) error {
	problems := forecast.Problems
	var failing []rollout.Outlook
	plain, plainFailing := 0, 0
	for _, o := range forecast.Clusters {
		if o.Problem != "" {
			failing = append(failing, o)
		}
		// A cluster's own configs are not the publisher's to mend.
		if o.Effect != rollout.Removed && o.Target != nil && o.Release == o.Target {
			if plain++; o.Problem != "" {
				plainFailing++
			}
		}
	}
	if len(failing) > 0 {
		message := fmt.Sprintf("%s cannot take it, such as %s: %s", revision.Count(len(failing), "cluster"), failing[0].Cluster, failing[0].Problem)
		if plain > 0 && plainFailing == plain {
			problems = append(problems, message)
		} else {
			d.warnings = append(d.warnings, addon+": "+mask.Text(message))
		}
	}
	for _, problem := range problems {
		if problem = mask.Text(problem); !d.rollback.pinning() {
			return invalidAt(d.sourceOf(addon, problem), revision.AddOnRef(addon).String()+": "+problem)
		}
		// Whatever else is wrong with the addon must not stand in the way of going back.
		d.warnings = append(d.warnings, addon+": "+problem)
	}
	return nil
}

// sourceOf says where the object was read that a message on an addon names, or else where the addon was.
func (d *draft) sourceOf(addon, message string) string {
	for _, ref := range d.candidate.Closure(addon) {
		if source, submitted := d.sources[ref]; submitted && (strings.Contains(message, ref.String()+" ") || strings.Contains(message, ref.String()+":")) {
			return source
		}
	}
	return d.sources[revision.AddOnRef(addon)]
}

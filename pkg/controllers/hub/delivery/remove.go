package delivery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/admission"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/controllers/hub/catalog"
	"github.com/wheelwright-ocm/wheelwright/pkg/health"
	"github.com/wheelwright-ocm/wheelwright/pkg/work"
)

const (
	// hookRetry is how often hooks that have failed are run again, at most.
	hookRetry  = 30 * time.Second
	hookFailed = "a pre-delete hook failed and will be retried (to go on without it, annotate the ManagedClusterAddOn with " +
		v1alpha1.SkipHooksAnnotation + "=true): "
	hookAwaited = "waiting for a pre-delete hook: "
)

// remove carries out the word on an addon that is being deleted, and reports how far it has got.
func (c *templateController) remove(ctx context.Context, s *state, addon *install) error {
	waitsFor, err := c.dismantle(ctx, s, addon)
	if waitsFor == "" && err != nil || waitsFor != "" && !strings.HasPrefix(waitsFor, hookFailed) && !c.overdue(s, patience) {
		return err
	}
	_, writeErr := c.installs.writeStatus(ctx, addon, func(next *status) {
		last := meta.FindStatusCondition(next.Conditions, admission.ConditionRemoved)
		switch {
		case waitsFor == "":
			admission.WriteRemoved(next, time.Now())
		case last != nil && strings.HasPrefix(last.Message, hookFailed) && strings.HasPrefix(waitsFor, hookAwaited):
			// A failure stands until the hooks succeed, or each retry would cost two writes.
		case last == nil || !work.Alike(last.Message, waitsFor):
			admission.WriteRemoving(next, waitsFor, time.Now())
			s.quietSince = time.Time{}
		}
	})
	return errors.Join(err, writeErr)
}

func (c *templateController) dismantle(ctx context.Context, s *state, addon *install) (waitsFor string, err error) {
	deploy, hooks := c.works.ofTemplate(addon)
	all := slices.Concat(deploy, hooks)
	if waitsFor := c.agentStillNeeded(addon); waitsFor != "" {
		return waitsFor, nil
	}
	switch {
	case s.Removal == admission.Detach:
		return c.works.retire(ctx, all, everything)
	case s.Removal != admission.Uninstall:
		return fmt.Sprintf("this version does not know the removal %q: upgrade the hub", s.Removal), nil
	}

	// The hooks' work is deleted last, so while any of the others stands, it tells whether the hooks have run.
	installed := slices.ContainsFunc(deploy, func(w *workv1.ManifestWork) bool { return w.DeletionTimestamp == nil })
	if installed && len(s.Snapshots) > 0 {
		skip := addon.Annotations[v1alpha1.SkipHooksAnnotation] == "true"
		if !skip {
			if waitsFor, err := c.runHooks(ctx, s, addon, hooks); waitsFor != "" || err != nil {
				return waitsFor, err
			}
		}
		// Without a plan, what stays is what the works' own rules and the objects' kinds say.
		if err := c.plan(ctx, s, addon, &s.deploy); errors.Is(err, catalog.ErrUnavailable) && !skip {
			return "", err
		}
	}
	return c.works.retire(ctx, all, s.deploy.plan.Spares)
}

// runHooks returns what the pre-delete hooks wait for.
func (c *templateController) runHooks(ctx context.Context, s *state, addon *install, live []*workv1.ManifestWork) (waitsFor string, err error) {
	if err = c.plan(ctx, s, addon, &s.hooks); err == nil {
		err = c.converge(ctx, s, addon, &s.hooks, live)
	}
	if _, refused := errors.AsType[refusalError](err); refused || errors.Is(err, catalog.ErrUnavailable) {
		return hookFailed + err.Error(), s.hooks.unlessFinal(err)
	} else if err != nil {
		return "", err
	}

	finding := s.hooks.plan.Judge(live, 0)
	switch {
	case finding.Waits():
		return hookAwaited + finding.Health.Message, nil
	case finding.ApplyError == "" && finding.Health.State == health.Ready:
		return "", nil
	}
	if left := hookRetry - time.Since(live[0].CreationTimestamp.Time); left > 0 {
		c.queue.QueueAfter(s.key, left)
	} else {
		err = c.works.delete(ctx, live[0])
	}
	return hookFailed + cmp.Or(finding.ApplyError, finding.Health.Message), err
}

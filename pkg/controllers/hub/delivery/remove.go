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
	"github.com/wheelwright-ocm/wheelwright/pkg/health"
	"github.com/wheelwright-ocm/wheelwright/pkg/helm"
	"github.com/wheelwright-ocm/wheelwright/pkg/work"
)

// hookRetry is how often hooks that have failed are run again, at most.
const hookRetry = 30 * time.Second

var removalEvents = []helm.Event{helm.Delete.Pre(), helm.Delete.Post()}

func hookAwaited(event helm.Event) string { return fmt.Sprintf("waiting for a %s hook: ", event) }

// failedAt returns the event whose hooks a message says have failed, if it does.
func failedAt(message string) helm.Event {
	if i := slices.IndexFunc(removalEvents, func(e helm.Event) bool { return strings.HasPrefix(message, work.RemovalHookFailed(e)) }); i >= 0 {
		return removalEvents[i]
	}
	return ""
}

// remove carries out the word on an addon that is being deleted, and reports how far it has got.
func (c *templateController) remove(ctx context.Context, s *state, addon *install) error {
	waitsFor, err := c.dismantle(ctx, s, addon)
	if waitsFor == "" && err != nil || waitsFor != "" && failedAt(waitsFor) == "" && !c.overdue(s, patience) {
		return err
	}
	_, writeErr := c.installs.writeStatus(ctx, addon, func(next *status) {
		last := meta.FindStatusCondition(next.Conditions, admission.ConditionRemoved)
		switch {
		case waitsFor == "":
			admission.WriteRemoved(next, time.Now())
		case last != nil && strings.HasPrefix(waitsFor, hookAwaited(failedAt(last.Message))):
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
	skip := addon.Annotations[v1alpha1.SkipHooksAnnotation] == "true"
	if installed && len(s.Snapshots) > 0 {
		if !skip {
			if waitsFor, err := c.runHooks(ctx, s, addon, helm.Delete.Pre()); waitsFor != "" || err != nil {
				return waitsFor, err
			}
		}
		// Without a plan, what stays is what the works' own rules and the objects' kinds say.
		if err := c.plan(ctx, s, addon, &s.deploy); isTransient(err) && !skip {
			return "", err
		}
	}
	if !skip && c.hasHooksAfterRemoval(ctx, s, addon) {
		if len(deploy) > 0 {
			return c.works.retire(ctx, deploy, s.deploy.plan.Spares)
		}
		if waitsFor, err := c.runHooks(ctx, s, addon, helm.Delete.Post()); waitsFor != "" || err != nil {
			return waitsFor, err
		}
		s.chart.deleted = true
	}
	return c.works.retire(ctx, all, s.deploy.plan.Spares)
}

// hasHooksAfterRemoval says that a chart's post-delete hooks are due. No work outlasts them to say that they have run.
func (c *templateController) hasHooksAfterRemoval(ctx context.Context, s *state, addon *install) bool {
	return len(s.Snapshots) > 0 && !meta.IsStatusConditionTrue(addon.Status.Conditions, admission.ConditionRemoved) &&
		c.plan(ctx, s, addon, &s.deploy) == nil && s.chart != nil && s.chart.stages[helm.Delete.Post()] > 0 && !s.chart.deleted
}

// runHooks returns what the hooks of a removal wait for.
func (c *templateController) runHooks(ctx context.Context, s *state, addon *install, event helm.Event) (waitsFor string, err error) {
	finding, err := c.judgeHooks(ctx, s, addon, event)
	if _, refused := errors.AsType[refusalError](err); refused || isTransient(err) {
		return work.RemovalHookFailed(event) + err.Error(), s.hooks.unlessFinal(err)
	} else if finding == nil || err != nil {
		return "", err
	}
	if finding.Waits() {
		return hookAwaited(event) + finding.Health.Message, nil
	}
	if _, live := c.works.ofTemplate(addon); len(live) > 0 {
		if left := hookRetry - time.Since(live[0].CreationTimestamp.Time); left > 0 {
			c.queue.QueueAfter(s.key, left)
		} else {
			err = c.works.deleteAll(ctx, live)
		}
	}
	return work.RemovalHookFailed(event) + cmp.Or(finding.ApplyError, finding.Health.Message), err
}

// judgeHooks runs a template's hooks or a chart's. It returns nil once they have succeeded.
func (c *templateController) judgeHooks(ctx context.Context, s *state, addon *install, event helm.Event) (*work.Finding, error) {
	// The first render shows which it is.
	if s.chart == nil {
		if err := c.plan(ctx, s, addon, &s.hooks); err != nil {
			return nil, err
		}
	}
	if s.chart != nil {
		return c.runEvent(ctx, s, addon, event)
	}
	return c.runPlan(ctx, s, addon)
}

// runPlan brings the works of hooks in line with their plan. It returns how they fare, or nil if they have succeeded.
func (c *templateController) runPlan(ctx context.Context, s *state, addon *install) (*work.Finding, error) {
	_, live := c.works.ofTemplate(addon)
	err := c.plan(ctx, s, addon, &s.hooks)
	if err == nil {
		err = c.converge(ctx, s, addon, &s.hooks, live)
	}
	if err != nil {
		return nil, err
	}
	_, live = c.works.ofTemplate(addon)
	if finding := s.hooks.plan.Judge(live, 0); finding.ApplyError != "" || finding.Health.State != health.Ready {
		return &finding, nil
	}
	return nil, nil
}

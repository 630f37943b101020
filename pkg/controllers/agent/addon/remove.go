package addon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/wheelwright-ocm/wheelwright/pkg/admission"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/health"
	"github.com/wheelwright-ocm/wheelwright/pkg/helm"
	"github.com/wheelwright-ocm/wheelwright/pkg/work"
)

// hookRetry is how often a hook that has failed is run again, at most.
const hookRetry = 30 * time.Second

// remove carries out the hub's word on an addon that is being deleted, and reports how far it has got.
func (c *Controller) remove(ctx context.Context, s *state, o orders) error {
	waitsFor, err := c.dismantle(ctx, s, o)
	if waitsFor == "" && err == nil {
		*s = state{name: s.name, reportedOver: s.reportedOver}
		return c.writeStatus(ctx, s, o.addon, func(next *status) { admission.WriteRemoved(next, time.Now()) })
	}

	failed := s.hookFailure != "" || err != nil && !isPassing(err)
	if err != nil && s.hookFailure == "" {
		waitsFor = err.Error()
	}
	if !c.overdue(s) && !failed {
		return err
	}
	return errors.Join(err, c.writeStatus(ctx, s, o.addon, func(next *status) {
		last := meta.FindStatusCondition(next.Conditions, admission.ConditionRemoved)
		if last == nil || !work.Alike(last.Message, waitsFor) {
			admission.WriteRemoving(next, waitsFor, time.Now())
			s.waitingSince = time.Now()
		}
	}))
}

func (c *Controller) dismantle(ctx context.Context, s *state, o orders) (waitsFor string, err error) {
	switch {
	case !s.record.Current.exists():
		return "", nil
	case o.removal == admission.Detach:
		return "", c.cluster.Forget(ctx, s.name)
	case o.removal != admission.Uninstall:
		return "", fmt.Errorf("this version does not know the removal %q: upgrade the agent", o.removal)
	}

	// From here on nothing is repaired, not even after a restart: hooks may well delete the addon's objects.
	if !s.record.Removing {
		if err := c.save(ctx, s, func(r *Record) { r.Removing = true }); err != nil {
			return "", err
		}
		s.waitingSince = time.Time{}
	}
	skip := o.addon.Annotations[v1alpha1.SkipHooksAnnotation] == "true"
	if !s.record.HooksDone && !skip {
		if waitsFor, err := c.runHooks(ctx, s, helm.Delete.Pre()); waitsFor != "" || err != nil {
			return waitsFor, err
		}
	}
	if !s.record.HooksDone || skip {
		s.hookFailure = ""
	}
	if err := c.save(ctx, s, func(r *Record) { r.HooksDone = true }); err != nil {
		return "", err
	}
	// By now a chart's post-delete hooks may be running.
	ofChart := s.record.running().Chart.exists()
	if !ofChart {
		if waitsFor, err := c.cluster.Remove(ctx, hooksOf(s.name)); waitsFor != "" || err != nil {
			return waitsFor, err
		}
	}
	if waitsFor, err := c.cluster.Remove(ctx, objectsOf(s.name)); waitsFor != "" || err != nil {
		return waitsFor, err
	}
	if ofChart && !skip {
		if waitsFor, err := c.runHooks(ctx, s, helm.Delete.Post()); waitsFor != "" || err != nil {
			return waitsFor, err
		}
	}
	return "", c.cluster.Forget(ctx, s.name)
}

// runHooks returns what the hooks of a removal wait for. A failure stands until they succeed, or each retry would cost
// the hub two writes.
func (c *Controller) runHooks(ctx context.Context, s *state, event helm.Event) (waitsFor string, err error) {
	fail := func(cause string) {
		s.hookFailure = work.RemovalHookFailed(event) + cause
	}
	if err := c.load(ctx, s); err != nil {
		if !isPassing(err) {
			fail(err.Error())
		}
		return s.hookFailure, err
	}
	if s.rendered.OfChart {
		return c.runRemovalEvent(ctx, s, event, fail)
	}
	if len(s.rendered.PreDelete) == 0 {
		return "", nil
	}
	set := setOf(s.rendered)
	set.Objects, set.DeleteOption = s.rendered.PreDelete, nil
	set.Attempt = time.Now().Truncate(hookRetry).Format(time.RFC3339)
	outcome := s.redacted(c.cluster.Apply(ctx, hooksOf(s.name), set))
	if outcome.Err != nil {
		if !outcome.Err.Passing {
			fail(outcome.Err.Message)
		}
		return s.hookFailure, outcome.Err
	}

	verdict := outcome.Health()
	for _, result := range outcome.Results {
		if verdict.State == health.Ready && result.Running {
			verdict = health.Verdict{State: health.Progressing, Message: result.String() + ": it has not ended"}
		}
	}
	switch verdict.State {
	case health.Ready:
		return "", nil
	case health.Failed:
		fail(verdict.Message)
	}
	c.queue.QueueAfter(s.name, hookRetry)
	return cmp.Or(s.hookFailure, "waiting for a pre-delete hook: "+verdict.Message), nil
}

func (c *Controller) runRemovalEvent(ctx context.Context, s *state, event helm.Event, fail func(cause string)) (waitsFor string, err error) {
	if run := s.record.Hooks; run.Event == event && run.Failure != "" && run.Tidied && time.Since(run.FailedAt) >= hookRetry {
		if err := c.save(ctx, s, func(r *Record) { r.Hooks = HookRun{} }); err != nil {
			return s.hookFailure, err
		}
	}
	if waitsFor, err = c.runEvent(ctx, s, event); waitsFor == "" && err == nil {
		return "", nil
	}
	if err != nil && !isPassing(err) {
		fail(errors.Unwrap(err).Error())
	}
	return cmp.Or(s.hookFailure, waitsFor), err
}

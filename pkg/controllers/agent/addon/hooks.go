package addon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/klog/v2"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apply"
	"github.com/wheelwright-ocm/wheelwright/pkg/health"
	"github.com/wheelwright-ocm/wheelwright/pkg/helm"
)

const (
	// hookPatience is for how long a hook's pods may crash before that is reported as a failure. It is Helm's timeout.
	hookPatience = 5 * time.Minute
	deletionPoll = 500 * time.Millisecond
)

var orphanAll = &workv1.DeleteOption{PropagationPolicy: workv1.DeletePropagationPolicyTypeOrphan}

// HookRun is how far the hooks of one event of a chart have got. It is stored before anything that rests on it is done.
type HookRun struct {
	Event helm.Event `json:"event"`
	// Next counts the hooks that have succeeded. Begun says that whatever is there by the next one's name is this run's.
	Next  int  `json:"next,omitempty"`
	Begun bool `json:"begun,omitempty"`
	// Failure is the next one's, which stands until the hooks are run again.
	Failure  string    `json:"failure,omitempty"`
	FailedAt time.Time `json:"failedAt,omitzero"`
	// Tidied says that the hooks have ended, and that their delete policies have been carried out.
	Tidied bool `json:"tidied,omitempty"`
}

// beforeObjects installs a chart's CRDs and runs its hooks. It returns nil once the objects may be applied.
func (c *Controller) beforeObjects(ctx context.Context, s *state) *apply.Outcome {
	run := s.record.Current.Chart
	if !run.exists() || run.Phase != phasePre || s.record.Reverted || len(helm.At(s.rendered.Hooks, run.Operation.Pre())) == 0 {
		return nil
	}
	waitsFor, err := c.runPreHooks(ctx, s, run.Operation.Pre())
	if waitsFor == "" && err == nil {
		if err = c.save(ctx, s, func(r *Record) { r.Current.Chart.Phase = phaseObjects }); err == nil {
			return nil
		}
	}
	return withHook(apply.Outcome{}, waitsFor, err, run.Operation != helm.Install)
}

func (c *Controller) runPreHooks(ctx context.Context, s *state, event helm.Event) (waitsFor string, err error) {
	// The hooks may change the objects of the release before, and the CRDs are among those.
	if err := c.cluster.Suspend(ctx, objectsOf(s.name)); err != nil {
		return "", err
	}
	if s.record.Hooks.Event != event && len(s.rendered.CRDs) > 0 {
		outcome := c.applyAside(ctx, s, s.rendered.CRDs...)
		if outcome.Err != nil {
			return "", outcome.Err
		}
		if !allApplied(outcome) {
			return outcome.Health().Message, nil
		}
	}
	return c.runEvent(ctx, s, event)
}

// afterObjects retires Helm's record and runs a chart's hooks, once its objects are applied. As in Helm, they need not be ready.
func (c *Controller) afterObjects(ctx context.Context, s *state, outcome apply.Outcome) *apply.Outcome {
	run := s.record.Current.Chart
	if !run.exists() || run.Phase == phaseDone || s.record.Reverted || outcome.Err != nil || !allApplied(outcome) {
		return &outcome
	}
	var waitsFor string
	var err error
	if run.Takeover {
		if err = c.cluster.RetireHelmRecord(ctx, run.Namespace, run.Name); err == nil {
			klog.FromContext(ctx).Info("Took a release over from Helm", "namespace", run.Namespace, "name", run.Name)
			err = c.save(ctx, s, func(r *Record) { r.Current.Chart.Takeover = false })
		}
	}
	if err == nil {
		waitsFor, err = c.runEvent(ctx, s, run.Operation.Post())
	}
	if waitsFor == "" && err == nil {
		if err = c.save(ctx, s, func(r *Record) { r.Current.Chart.Phase = phaseDone }); err == nil {
			return &outcome
		}
	}
	return withHook(outcome, waitsFor, err, true)
}

func allApplied(outcome apply.Outcome) bool {
	return !slices.ContainsFunc(outcome.Results, func(r apply.Result) bool { return !r.Applied })
}

// withHook adds to an outcome a hook that waits or has failed.
func withHook(outcome apply.Outcome, waitsFor string, err error, serving bool) *apply.Outcome {
	if err != nil {
		outcome.Err = &apply.Error{Message: err.Error(), Passing: isPassing(err)}
	}
	outcome.Results = append(outcome.Results, apply.Result{Health: health.Verdict{State: health.Progressing, Serving: serving, Message: waitsFor}})
	return &outcome
}

// runEvent takes the hooks of an event as far as they go without waiting. They have succeeded if it returns nothing.
func (c *Controller) runEvent(ctx context.Context, s *state, event helm.Event) (waitsFor string, err error) {
	hooks := helm.At(s.rendered.Hooks, event)
	if len(hooks) == 0 {
		return "", nil
	}
	run := s.record.Hooks
	if run.Event != event {
		run = HookRun{Event: event}
	}
	for !run.Tidied {
		switch {
		case run.Failure != "" || run.Next >= len(hooks):
			waitsFor, err = c.deleteHooks(ctx, s, spent(hooks, run)...)
			run.Tidied = true
		case !run.Begun:
			// Helm fails on a Job that is left from before. Here it would pass for this one, so it goes.
			waitsFor, err = c.deleteHooks(ctx, s, slices.DeleteFunc([]helm.Hook{hooks[run.Next]}, func(h helm.Hook) bool { return !h.BeforeCreation && !h.Runs() })...)
			run.Begun = true
		default:
			if waitsFor, run.Failure, err = c.runHook(ctx, s, hooks[run.Next]); run.Failure != "" {
				run.FailedAt = time.Now()
			} else {
				run.Next, run.Begun = run.Next+1, false
			}
		}
		if waitsFor != "" {
			return fmt.Sprintf("waiting for a %s hook: %s", event, waitsFor), nil
		}
		if err == nil {
			err = c.save(ctx, s, func(r *Record) { r.Hooks = run })
		}
		if err != nil {
			return "", fmt.Errorf("a %s hook: %w", event, err)
		}
	}
	if run.Failure != "" {
		return "", fmt.Errorf("a %s hook failed: %w", event, errors.New(run.Failure))
	}
	return "", nil
}

// spent are the hooks that their policies delete once a run has ended, in that order.
func spent(hooks []helm.Hook, run HookRun) (due []helm.Hook) {
	for i, hook := range slices.Backward(hooks) {
		if i < run.Next && hook.OnSuccess || i == run.Next && hook.OnFailure {
			due = append(due, hook)
		}
	}
	return due
}

// deleteHooks first forgets the last hook, since what is known of its end must not count for the next.
func (c *Controller) deleteHooks(ctx context.Context, s *state, hooks ...helm.Hook) (waitsFor string, err error) {
	if err := c.cluster.Detach(ctx, hooksOf(s.name)); err != nil {
		return "", err
	}
	for _, hook := range hooks {
		if waitsFor, err := c.cluster.Delete(ctx, hooksOf(s.name), hook.Object); waitsFor != "" || err != nil {
			c.queue.QueueAfter(s.name, deletionPoll)
			return waitsFor, err
		}
	}
	return "", nil
}

func (c *Controller) runHook(ctx context.Context, s *state, hook helm.Hook) (waitsFor, failure string, err error) {
	outcome := c.applyAside(ctx, s, hook.Object)
	if outcome.Err != nil {
		return "", "", outcome.Err
	}
	result := outcome.Results[0]
	failing := result.Health.State == health.Failed
	switch {
	case !result.Applied:
		return result.Health.Message, "", nil
	case !result.Running && failing && hook.Runs():
		return "", result.Health.Message, nil
	case !result.Running:
		return "", "", nil
	case !failing || result.Live == nil:
		return result.String() + ": it has not ended", "", nil
	}
	if left := hookPatience - time.Since(result.Live.GetCreationTimestamp().Time); left > 0 {
		c.queue.QueueAfter(s.name, left)
		return result.Health.Message, "", nil
	}
	return "", "", &apply.Error{Message: result.Health.Message}
}

// applyAside applies objects that are to stay when the agent lets go of them.
func (c *Controller) applyAside(ctx context.Context, s *state, objects ...*unstructured.Unstructured) apply.Outcome {
	set := s.set()
	set.Objects, set.DeleteOption = objects, orphanAll
	return c.apply(ctx, s, hooksOf(s.name), set)
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

const (
	pollEvery = 200 * time.Millisecond
	// confirmFor is how long an outcome must stand. Some changes made just before the command, such as to a cluster's
	// labels or its own configs, show in no status until the hub has acted on them.
	confirmFor = time.Second
)

func newWaitCommand(e *env) *cobra.Command {
	var format outputFormat
	var timeout time.Duration
	command := &cobra.Command{
		Use:   "wait ADDON",
		Short: "Follow a rollout until it completes, and fail as soon as it has stopped",
		Long: "wait prints a rollout's progress as it changes. It succeeds when every placement has completed the addon's current\n" +
			"configs, and fails when one is halted, rolled back, blocked or paused. It waits through windows and approvals.",
		Example: `  kubectl apply -f monitoring.yaml && addonctl wait monitoring --timeout 30m`,
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			hub, err := e.addons()
			if err != nil {
				return err
			}
			w := &waiter{env: e, hub: hub, name: args[0], quiet: format != "", printed: map[string]string{}}
			err = w.wait(command.Context(), timeout)
			if format != "" && w.last.Name != "" {
				return errors.Join(err, e.printData(format, w.last))
			}
			return err
		},
	}
	format.addTo(command)
	command.Flags().DurationVar(&timeout, "timeout", 0, "Give up after this long; 0 means never")
	return command
}

type waiter struct {
	*env
	hub   *addons
	name  string
	quiet bool

	last addonStatus
	// since is when the last phase began.
	since time.Time
	// printed is the last line for each placement.
	printed map[string]string
}

func (w *waiter) wait(ctx context.Context, timeout time.Duration) error {
	ctx, cancel := watchtools.ContextWithOptionalTimeout(ctx, timeout)
	defer cancel()
	err := wait.PollUntilContextCancel(ctx, pollEvery, true, w.poll)
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("addon %s has not completed after %s: %s", w.name, timeout, plain(w.last.Message))
	case err != nil:
		return err
	case w.last.Phase != v1alpha1.PhaseCompleted:
		return fmt.Errorf("addon %s is %s: %s", w.name, w.last.Phase, plain(w.last.Message))
	}
	w.say(w.name, "addon "+w.name+" is rolled out")
	return nil
}

func (w *waiter) poll(ctx context.Context) (bool, error) {
	status, err := w.read(ctx)
	if err != nil {
		// A rollout may take hours, and outlive a restart of the API server.
		if w.last.Name == "" || apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || ctx.Err() != nil {
			return false, err
		}
		w.say(w.name, "cannot reach the hub, trying again: "+err.Error())
		return false, nil
	}
	if status.Phase != w.last.Phase {
		w.since = time.Now()
	}
	w.last = status
	confirmed := time.Since(w.since) >= confirmFor
	if status.Phase == phasePending || len(status.Placements) == 0 {
		if confirmed {
			w.say(w.name, status.Message)
		}
	} else {
		for _, p := range status.Placements {
			w.say(p.name(), p.line())
		}
	}
	return confirmed && final(status.Phase), nil
}

// read gives no final phase that is about an earlier state of the addon's configs.
func (w *waiter) read(ctx context.Context) (addonStatus, error) {
	state, err := w.hub.get(ctx, w.name)
	if err != nil {
		return addonStatus{}, err
	}
	status := state.status()
	if !final(status.Phase) || status.Phase == phaseSelfManaged {
		return status, nil
	}
	current, err := w.hub.current(ctx, state)
	if !current {
		status.Phase, status.Message = phasePending, notSeen
	}
	return status, err
}

func final(phase v1alpha1.Phase) bool {
	return phase != phasePending && phase != phaseStandby && phase != v1alpha1.PhaseIdle && phase != v1alpha1.PhaseWaiting && phase != v1alpha1.PhaseProgressing
}

func (w *waiter) say(subject, line string) {
	if !w.quiet && w.printed[subject] != line {
		w.printed[subject] = line
		w.printf("%s\n", plain(line))
	}
}

func (p placementStatus) line() string {
	parts := []string{fmt.Sprintf("%s: %s, %d/%d done", p.name(), p.Phase, p.Succeeded, p.Clusters-p.Leaving)}
	for _, c := range []struct {
		n    int32
		what string
	}{{p.InFlight, "in flight"}, {p.Failed, "failed"}, {p.TimedOut, "timed out"}, {p.Offline, "offline"}, {p.Leaving, "leaving"}} {
		if c.n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", c.n, c.what))
		}
	}
	line := strings.Join(parts, ", ")
	switch {
	case p.Phase == v1alpha1.PhaseWaiting || p.Phase == v1alpha1.PhaseIdle:
		return line + ": " + p.Message
	case p.Phase == v1alpha1.PhaseProgressing && p.InFlight > 0 && len(p.Attention) > 0:
		note := p.Attention[0]
		return fmt.Sprintf("%s (%s: %s)", line, note.Cluster, strings.TrimPrefix(cmp.Or(note.Message, note.State), "progressing... "))
	default:
		return line
	}
}

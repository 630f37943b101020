package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"
	watchtools "k8s.io/client-go/tools/watch"

	adminclient "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/client"
	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

// settleFor is how long a command without --wait stays to see whether its revision is superseded.
const settleFor = 30 * time.Second

// change is what the commands that make a revision share: their flags, and all that follows the edit.
type change struct {
	*env
	request adminv1alpha1.Request
	force   bool
	format  outputFormat
	wait    bool
	timeout time.Duration
}

func (c *change) addPreviewFlags(command *cobra.Command) {
	c.format.addTo(command)
	command.Flags().Func("expect", "Refuse if an addon that the change reaches has changed since revision `N`", func(value string) error {
		number, err := strconv.ParseUint(value, 10, 63)
		if err != nil {
			return errors.New("it must be a revision's number")
		}
		c.request.Expect = new(int64(number))
		return nil
	})
}

func (c *change) addTo(command *cobra.Command) {
	c.addPreviewFlags(command)
	flags := command.Flags()
	flags.BoolVar(&c.request.DryRun, "dry-run", false, "Show the diff and the impact, and write nothing")
	flags.StringVar(&c.request.IdempotencyKey, "idempotency-key", "", "A repeat of the change with the same `KEY` publishes nothing more")
	flags.StringVarP(&c.request.Summary, "summary", "m", "", "What the change is for, as history will show it")
	flags.BoolVar(&c.wait, "wait", false, "Follow the rollout until it completes, and fail as soon as it has stopped")
	flags.DurationVar(&c.timeout, "timeout", 0, "Give up --wait after this long; 0 means never")
	command.PreRunE = func(*cobra.Command, []string) error {
		if c.timeout != 0 && !c.wait {
			return errors.New("--timeout limits --wait: give that too")
		}
		return nil
	}
}

func (c *change) addForce(command *cobra.Command) {
	command.Flags().BoolVar(&c.force, "force", false, "Change objects that Argo CD, Flux or an AddOnRepo owns, and may put back")
}

func (c *change) publish(ctx context.Context, spec adminv1alpha1.PublicationSpec) (adminv1alpha1.Outcome, error) {
	return c.send(ctx, func(hub *adminclient.Client, request adminv1alpha1.Request) (adminv1alpha1.Outcome, error) {
		spec.Request, spec.Force = request, c.force
		return hub.Publish(ctx, spec)
	})
}

// send gives the request a key if it has none, so that it can be sent again.
func (c *change) send(ctx context.Context, post func(*adminclient.Client, adminv1alpha1.Request) (adminv1alpha1.Outcome, error)) (adminv1alpha1.Outcome, error) {
	hub, err := c.admin()
	if err != nil {
		return adminv1alpha1.Outcome{}, err
	}
	request := c.request
	if !request.DryRun {
		request.IdempotencyKey = cmp.Or(request.IdempotencyKey, "addonctl-"+rand.Text())
	}
	outcome, err := persist(ctx, c.env, func() (adminv1alpha1.Outcome, error) { return post(hub, request) })
	if errors.Is(err, errNoAnswer) && !request.DryRun {
		err = fmt.Errorf("%w\nIf the hub has taken the change after all, a repeat with --idempotency-key=%q will not make it twice", err, request.IdempotencyKey)
	}
	return outcome, err
}

// finish reports an outcome and sees it through. With --wait it follows the addons that the change reaches, and those named.
func (c *change) finish(ctx context.Context, outcome adminv1alpha1.Outcome, named ...string) error {
	ctx, cancel := watchtools.ContextWithOptionalTimeout(ctx, c.timeout)
	defer cancel()
	c.warnAll(outcome.Warnings)
	if c.format == "" {
		c.printOutcome(outcome)
	}
	err := c.settle(ctx, &outcome)
	if c.format != "" {
		err = errors.Join(err, c.printData(c.format, outcome))
	}
	if err != nil || !c.wait || c.request.DryRun {
		return err
	}
	goals := goalsOf(outcome, named)
	if len(goals) == 0 {
		c.warn("no addon uses these objects, so there is nothing to wait for")
		return nil
	}
	_, err = c.follow(ctx, goals, c.timeout, c.format != "")
	return err
}

// settle waits until the hub has written the revision's objects, or has found one of them edited.
func (c *change) settle(ctx context.Context, outcome *adminv1alpha1.Outcome) error {
	if outcome.Result != adminv1alpha1.Published && outcome.Result != adminv1alpha1.Replayed {
		return nil
	}
	hub, err := c.admin()
	if err != nil {
		return err
	}
	if !c.wait {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, settleFor)
		defer cancel()
	}
	said := ""
	err = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		if !outcome.Phase.Pending() {
			return true, nil
		}
		if outcome.Message != said {
			said = outcome.Message
			c.warn("revision %d is not in force yet: %s", outcome.Revision, said)
		}
		revision, err := hub.Revision(ctx, outcome.Revision)
		if err == nil {
			outcome.Phase, outcome.Message = revision.Record.Phase, revision.Record.Message
		} else if code := adminv1alpha1.CodeOf(err); code != "" && !code.Retryable() {
			return false, err
		}
		return !outcome.Phase.Pending(), nil
	})
	switch {
	case outcome.Phase == v1alpha1.RevisionSuperseded:
		return fmt.Errorf("revision %d is superseded: %s", outcome.Revision, outcome.Message)
	case errors.Is(err, context.Canceled), err != nil && c.wait:
		return fmt.Errorf("revision %d is committed, and not in force yet (`addonctl show %[1]d` says why): %w", outcome.Revision, err)
	case err != nil:
		c.warn("revision %d is committed, and the hub goes on with it: `addonctl show %[1]d` says how it ends", outcome.Revision)
	}
	return nil
}

func goalsOf(outcome adminv1alpha1.Outcome, named []string) []goal {
	names := slices.Clone(named)
	for _, impact := range outcome.Impact {
		names = append(names, impact.AddOn)
	}
	slices.Sort(names)
	var goals []goal
	for _, name := range slices.Compact(names) {
		g := goal{addon: name, mayGo: true}
		if outcome.Result != adminv1alpha1.Unchanged && slices.ContainsFunc(outcome.Impact, func(i adminv1alpha1.Impact) bool { return i.AddOn == name }) {
			g.revision = outcome.Revision
		}
		goals = append(goals, g)
	}
	return goals
}

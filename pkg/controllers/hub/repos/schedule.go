package repos

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

const (
	jitter = 0.1
	// freshFor is the oldest that another AddOnRepo's look may be, to be used.
	freshFor = 15 * time.Second
	// promptPatience is how long a host has to serve a commit that it has told of.
	promptPatience = 30 * time.Second
)

// backoff doubles from first to longest.
type backoff struct{ first, longest time.Duration }

// A Git host is spared more than the hub's own API server.
var (
	gitBackoff     = backoff{5 * time.Second, 5 * time.Minute}
	publishBackoff = backoff{time.Second, time.Minute}
)

func (b backoff) after(failures int) time.Duration {
	return wait.Jitter(min(b.first<<min(failures-1, 16), b.longest), jitter)
}

// retry is a step that has failed, if it has a problem.
type retry struct {
	problem  *problem
	failures int
	at       time.Time
}

func (r *retry) due(now time.Time) bool { return !now.Before(r.at) }

func (r *retry) record(now time.Time, outcome *problem, delays backoff) {
	if outcome == nil {
		*r = retry{}
		return
	}
	r.failures++
	r.problem, r.at = outcome, now.Add(delays.after(r.failures))
}

// poller says when to look at a remote.
type poller struct {
	// next is zero if only a prompt is waited for.
	next time.Time
	// seen is a time before which no look has anything new to say.
	seen     time.Time
	failures int

	// prompt is the annotation's last value. promptedAt is set while that is followed up, and awaited until its commit is seen.
	prompt, awaited string
	promptedAt      time.Time
}

func promptValue(now time.Time, commit string) string {
	return strings.TrimSpace(now.UTC().Format(time.RFC3339Nano) + " " + commit)
}

// demand asks for a look that begins after the given time.
func (p *poller) demand(after time.Time) {
	p.next, p.seen = after, latest(p.seen, after)
}

// hear takes the value of the prompt annotation.
func (p *poller) hear(now time.Time, value string) {
	if value == p.prompt {
		return
	}
	p.prompt = value
	stamp, commit, _ := strings.Cut(value, " ")
	sent, err := time.Parse(time.RFC3339Nano, stamp)
	if err != nil || sent.After(now) {
		sent = now
	}
	// One that is older is left from before a restart.
	if p.demand(sent); err == nil && now.Sub(sent) < promptPatience {
		p.promptedAt, p.awaited = sent, commit
	}
}

func (p *poller) due(now time.Time) bool { return !p.next.IsZero() && !now.Before(p.next) }

// since is the time after which a look must have begun.
func (p *poller) since(now time.Time, spec v1alpha1.AddOnRepoSpec) time.Time {
	return latest(p.seen, now.Add(-min(spec.PollingInterval.Duration, freshFor)))
}

// looked takes a look's commit, which is empty if it failed. It returns a commit that was told of and never served.
func (p *poller) looked(began time.Time, spec v1alpha1.AddOnRepoSpec, commit string) (neverServed string) {
	p.seen, p.next = began, time.Time{}
	if commit == "" {
		p.failures++
		p.next = began.Add(backoff{min(gitBackoff.first, spec.PollingInterval.Duration), gitBackoff.longest}.after(p.failures))
	} else if p.failures = 0; !spec.DisablePolling {
		p.next = began.Add(wait.Jitter(spec.PollingInterval.Duration, jitter))
	}
	if p.promptedAt.IsZero() {
		return ""
	}
	if commit == p.awaited {
		p.awaited = ""
	}
	// The last look is made in any case: a late call for an older push may have hidden the call for a newer one.
	again := p.promptedAt.Add(promptPatience)
	if !began.Before(again) {
		neverServed, p.awaited, p.promptedAt = p.awaited, "", time.Time{}
		return neverServed
	}
	if p.awaited != "" {
		again = earliest(again, began.Add(max(time.Second, began.Sub(p.promptedAt))))
	}
	p.next = earliest(p.next, again)
	return ""
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// earliest takes the zero time for never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || b.Before(a) {
		return b
	}
	return a
}

package repos

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

var (
	start    = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	polled   = v1alpha1.AddOnRepoSpec{PollingInterval: metav1.Duration{Duration: 15 * time.Second}}
	unpolled = v1alpha1.AddOnRepoSpec{PollingInterval: polled.PollingInterval, DisablePolling: true}
)

// history is what a poller does in an hour, given what the remote serves at each age.
type history struct {
	looks             int
	last, neverServed string
}

func follow(p *poller, spec v1alpha1.AddOnRepoSpec, serves func(age time.Duration) string) (h history) {
	for now := p.next; !now.IsZero() && now.Sub(start) < time.Hour; now = p.next {
		h.looks, h.last = h.looks+1, serves(now.Sub(start))
		h.neverServed += p.looked(now, spec, h.last)
	}
	return h
}

func changesAt(at time.Duration, before, after string) func(time.Duration) string {
	return func(age time.Duration) string {
		if age < at {
			return before
		}
		return after
	}
}

func TestAPromptIsFollowedUp(t *testing.T) {
	for name, c := range map[string]struct {
		toldOf []string
		serves func(time.Duration) string
		want   history
	}{
		"a host that serves the push at once":        {[]string{"B"}, changesAt(0, "A", "B"), history{2, "B", ""}},
		"a host that is behind its own webhook":      {[]string{"B"}, changesAt(3*time.Second, "A", "B"), history{5, "B", ""}},
		"a commit that never appears is reported":    {[]string{"B"}, changesAt(time.Hour, "A", "B"), history{7, "A", "B"}},
		"a late call does not bring back its push":   {[]string{"B", "A"}, changesAt(0, "A", "B"), history{7, "B", "A"}},
		"a late call does not hide the newer push":   {[]string{"B", "A"}, changesAt(3*time.Second, "A", "B"), history{2, "B", ""}},
		"a host that is down is tried until it's up": {[]string{"B"}, changesAt(time.Second/2, "", "B"), history{3, "B", ""}},
	} {
		p := &poller{}
		for _, commit := range c.toldOf {
			p.hear(start, promptValue(start, commit))
		}
		if got := follow(p, unpolled, c.serves); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestAPromptFromBeforeARestartReportsNothing(t *testing.T) {
	p := &poller{}
	p.hear(start, promptValue(start.Add(-time.Minute), "A"))
	if got := follow(p, unpolled, func(time.Duration) string { return "B" }); got != (history{1, "B", ""}) {
		t.Errorf("got %+v", got)
	}
}

func TestPollingBacksOffWhileItFailsAndRecovers(t *testing.T) {
	for name, c := range map[string]struct {
		spec        v1alpha1.AddOnRepoSpec
		upAt        time.Duration
		least, most int
	}{
		"healthy, with jitter":     {polled, 0, 218, 239},
		"a missing branch":         {polled, time.Hour, 15, 18},
		"back after half an hour":  {polled, 30 * time.Minute, 95, 135},
		"retried with polling off": {unpolled, time.Minute, 5, 5},
	} {
		if got := follow(&poller{next: start}, c.spec, changesAt(c.upAt, "", "A")); got.looks < c.least || got.looks > c.most {
			t.Errorf("%s: %d looks in an hour, want %d to %d", name, got.looks, c.least, c.most)
		}
	}
}

func TestWhichPushesPromptARepo(t *testing.T) {
	hash := strings.Repeat("a", 40)
	refs := map[string]string{"refs/heads/main": hash, "refs/heads/gone": strings.Repeat("0", 40), "refs/heads/odd": "\x1b[2J", "refs/tags/v1": hash}
	for _, c := range []struct {
		branch, revision, followed, commit string
		concerned                          bool
	}{
		{branch: "main", commit: hash, concerned: true},
		{followed: "main", commit: hash, concerned: true},
		{concerned: true},
		{branch: "gone", concerned: true},
		{branch: "odd", concerned: true},
		{revision: "v1", concerned: true},
		{followed: "trunk"}, {branch: "v1"}, {revision: hash},
	} {
		repo := &v1alpha1.AddOnRepo{Spec: v1alpha1.AddOnRepoSpec{Branch: c.branch, Revision: c.revision}, Status: v1alpha1.AddOnRepoStatus{Branch: c.followed}}
		if commit, concerned := pushedTo(repo, refs); commit != c.commit || concerned != c.concerned {
			t.Errorf("%+v: got %q, %t", c, commit, concerned)
		}
	}
}

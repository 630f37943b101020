package rollout

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/resolve"
)

// pass is one decision in the making.
type pass struct {
	Input
	out       Decision
	templated bool
	approved  []string
	windows   []window
	// policyProblem keeps every placement from admitting.
	policyProblem *problem

	// lanes begin with the addon's placements, in order.
	lanes []*lane
}

// problem is why something cannot go on: one word for scripts, and for people what to do about it.
type problem struct {
	reason, message string
}

func problemf(reason, format string, args ...any) *problem {
	return &problem{reason, fmt.Sprintf(format, args...)}
}

// Decide works out everything that the hub should write for one addon, in time linear in its clusters.
func Decide(in Input) Decision {
	// Stored times have no finer grain, and must compare the same after a restart.
	in.Now = in.Now.Truncate(time.Microsecond)
	p := &pass{Input: in, out: Decision{AbsentSince: map[string]time.Time{}}}
	if in.Addon == nil || in.Addon.DeletionTimestamp != nil || resolve.SelfManaged(in.Addon) {
		if in.Addon != nil {
			p.out.Status.DefaultConfigReferences = p.defaultReferences()
		}
		for _, install := range in.Installs {
			if install.DeletionTimestamp != nil {
				p.seeOff(install)
			}
		}
		return p.out
	}

	p.templated = resolve.Templated(in.Addon)
	p.approved = strings.Split(in.Addon.Annotations[v1alpha1.ApprovedAnnotation], ",")
	p.out.Rollout = &v1alpha1.AddOnRolloutStatus{
		ObservedGeneration: in.Addon.Generation,
		Retry:              in.Memory.Retry,
		Conditions:         slices.Clone(in.Memory.Conditions),
	}
	if token := in.Addon.Annotations[v1alpha1.RetryAnnotation]; token != "" && (in.Memory.Retry == nil || in.Memory.Retry.Token != token) {
		p.out.Rollout.Retry = &v1alpha1.Retry{Token: token, At: metav1.NewMicroTime(in.Now)}
	}
	p.readPolicy()
	p.openLanes()
	p.assignClusters()
	p.guardRemovals()
	for _, l := range p.lanes {
		p.plan(l)
		for _, m := range l.members {
			p.step(l, m)
		}
		p.summarize(l)
	}
	p.writeRollout()
	p.writeAddOnStatus()
	return p.out
}

func (p *pass) wakeAt(t time.Time) {
	if p.out.Wake.IsZero() || t.Before(p.out.Wake) {
		p.out.Wake = t
	}
}

// reached says whether a time has come, and otherwise asks to be woken when it does.
func (p *pass) reached(t time.Time) bool {
	if p.Now.Before(t) {
		p.wakeAt(t)
		return false
	}
	return true
}

func (p *pass) now() *metav1.MicroTime {
	return new(metav1.NewMicroTime(p.Now))
}

// digest makes an ID. Snapshot names may go in: they are too random to be found from it.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:10])
}

package apply

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/common/apierr"
)

// Expect suspends an owner, and records as its own those objects of a set that someone else still runs. The next
// Apply adopts them, or prunes them if its set has moved on.
func (a *Applier) Expect(ctx context.Context, owner Owner, set Set) error {
	p, steps, _, err := a.standBy(ctx, owner, set)
	a.watches.keepOnly(owner, nil)
	if err != nil {
		return err
	}
	for _, s := range steps {
		live, err := a.metadata.Resource(s.resource).Namespace(s.Namespace).Get(ctx, s.Name, metav1.GetOptions{})
		if apierr.IgnoreNotFound(err) != nil {
			return explain(s.Ref, err, set.Objects)
		} else if err == nil {
			s.entry.applied = applied{UID: live.UID, Attempt: set.Attempt}
		}
	}
	return a.record(ctx, p.holding)
}

// Yield suspends an owner whose set someone else has taken over, and prunes what that set no longer has: the new
// manager has never heard of it. It returns what it waits for.
func (a *Applier) Yield(ctx context.Context, owner Owner, set Set) (waitsFor string, err error) {
	p, _, wanted, err := a.standBy(ctx, owner, set)
	if err != nil {
		return "", err
	}
	waitsFor, failure := p.discard(ctx, wanted)
	a.watches.keepOnly(owner, p.scopes)
	if err := a.record(ctx, p.holding); err != nil || failure == nil {
		return waitsFor, err
	}
	return "", failure
}

func (a *Applier) standBy(ctx context.Context, owner Owner, set Set) (p *pass, steps []step, wanted int, err error) {
	if failure := set.check(); failure != nil {
		return nil, nil, 0, failure
	}
	items := a.plan(ctx, set)
	for i, it := range items {
		if it.err != nil {
			return nil, nil, 0, explain(it.Ref, it.err, set.Objects)
		}
		// Without a wish of its own the owner contests nothing.
		items[i].hash = ""
	}
	p = &pass{Applier: a, holding: a.holding(owner), set: set, scopes: sets.New[scope]()}
	p.Suspended = true
	a.Observer(owner, nil)
	clear(p.seen)
	a.claims.suspend(p.inventory)
	steps, wanted = p.enlist(items)
	return p, steps, wanted, nil
}

// heldByKlusterlet says that OCM's work agent keeps the object for one of its works.
func heldByKlusterlet(live metav1.Object) bool {
	return slices.ContainsFunc(live.GetOwnerReferences(), func(o metav1.OwnerReference) bool {
		return o.Kind == "AppliedManifestWork" && o.APIVersion == workv1.GroupVersion.String()
	})
}

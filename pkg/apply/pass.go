package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/health"
)

// pass is one call's walk over one owner's objects.
type pass struct {
	*Applier
	*holding
	set Set
	// writer has the executor's identity.
	writer dynamic.Interface
	scopes sets.Set[scope]
	// halted says that an object has failed or waits, so that no later one may change.
	halted  bool
	outcome Outcome
}

// step is an item with its place in the inventory, which it lacks only if it has an error.
type step struct {
	item
	entry *entry
	// guest says that another owner holds the object.
	guest bool
}

// sighting is an object as it was last read, and the inputs under which it needed nothing.
type sighting struct {
	live       *unstructured.Unstructured
	settledFor string
}

// enlist claims the items and rewrites the inventory: first the entries that are wanted, whose number it returns, then
// those that are left to prune.
func (p *pass) enlist(items []item) (steps []step, wanted int) {
	former := make(map[Ref]entry, len(p.Entries))
	for _, e := range p.Entries {
		former[e.Ref] = e
	}
	// The capacity is final, so that steps can point into it.
	entries := make([]entry, 0, len(items)+len(p.Entries))
	for _, it := range items {
		s, e := step{item: it}, former[it.Ref]
		e.Ref, e.Version, e.Resource, e.Fate = it.Ref, it.resource.Version, it.resource.Resource, it.fate(p.set)
		switch {
		case s.err != nil:
		case e.Fate == fateForeign:
			p.claims.withdraw(p.Owner, it.Ref)
		case it.implied:
			e.claim, s.guest, s.err = p.claims.stake(p.Owner, it.Ref, "")
		case p.set.Plain && it.strategy != workv1.UpdateStrategyTypeUpdate && !it.is(namespaceKind):
			// Field managers settle who writes what.
			e.claim, _, s.err = p.claims.stake(p.Owner, it.Ref, "")
		default:
			e.claim, s.guest, s.err = p.claims.stake(p.Owner, it.Ref, it.hash)
			if s.err != nil && p.set.Plain {
				// It waits its turn, and meanwhile keeps the holder from deleting the object.
				e.claim, s.guest, s.err = p.claims.stake(p.Owner, it.Ref, "")
			}
		}
		if s.err == nil {
			entries = append(entries, e)
			s.entry = &entries[len(entries)-1]
			delete(former, it.Ref)
		}
		steps = append(steps, s)
	}
	wanted = len(entries)
	for _, e := range p.Entries {
		if _, left := former[e.Ref]; left {
			entries = append(entries, e)
		}
	}
	p.Entries = entries
	maps.DeleteFunc(p.seen, func(ref Ref, _ sighting) bool { _, left := former[ref]; return left })
	maps.DeleteFunc(p.fights, func(_ Ref, f fight) bool { return time.Since(f.lastRepair) > fightEndsAfter })
	return steps, wanted
}

func (p *pass) reconcile(ctx context.Context, s step) Result {
	result := Result{Ref: s.Ref, Resource: s.resource, Config: s.config}
	var waitsFor string
	err := s.err
	if err == nil {
		var judged error
		result.Live, waitsFor, err = p.settle(ctx, s)
		result.Health, judged = p.judge(ctx, s, result.Live)
		err = cmp.Or(err, judged)
	} else {
		result.Health = health.Missing(s.Kind, s.Namespace, s.Name)
	}
	if err != nil {
		result.Err = explain(s.Ref, err, p.set.Objects)
		waitsFor = "it could not be applied"
	}
	if result.Applied = waitsFor == ""; !result.Applied {
		// What is on the cluster is not what is wanted, so neither its success nor its failure counts.
		result.Health.State, result.Health.Message = health.Progressing, fmt.Sprintf("%s: %s", s.Ref, waitsFor)
	}
	result.Running = runsOnce(s.Ref) && (s.entry == nil || !s.entry.Ended)
	result.Complete = s.entry != nil && s.entry.Complete
	return result
}

// settle does what one object needs, and returns it as it then is. An object that has not changed takes no request.
func (p *pass) settle(ctx context.Context, s step) (live *unstructured.Unstructured, waitsFor string, err error) {
	inputs := fmt.Sprint(s.hash, p.set.Attempt, s.guest, len(s.config.ConditionRules)+len(s.config.FeedbackRules))
	last := p.seen[s.Ref]
	if last.settledFor == inputs && versionIn(p.watchObject(s), s.Ref) == last.live.GetResourceVersion() {
		return last.live, "", nil
	}

	reader := p.writer
	if s.implied {
		reader = p.dynamic
	}
	live, err = reader.Resource(s.resource).Namespace(s.Namespace).Get(ctx, s.Name, metav1.GetOptions{})
	var next progress
	switch {
	case apierrors.IsNotFound(err):
		next, err = p.whenAbsent(ctx, s)
	case err == nil:
		next, err = p.whenPresent(ctx, s, live)
	}
	if err != nil {
		next = progress{live: live}
	}
	// A kind that waits for its CRD cannot be watched yet.
	if next.live != nil || err == nil && next.waitsFor == "" {
		p.watchObject(s)
	}
	if next.live == nil {
		delete(p.seen, s.Ref)
		return nil, next.waitsFor, err
	}
	if s.is(crdKind) && next.waitsFor == "" && err == nil {
		switch verdict := health.Judge(next.live, nil); verdict.State {
		case health.Progressing:
			next.waitsFor = "it is not established yet"
		case health.Failed:
			err = errors.New(strings.TrimPrefix(verdict.Message, s.String()+": "))
		}
	}
	last = sighting{live: slim(next.live, s.config)}
	if err == nil && next.waitsFor == "" && !next.drifted {
		last.settledFor = inputs
	}
	p.seen[s.Ref] = last
	return last.live, next.waitsFor, err
}

// progress is where an object stands after its turn.
type progress struct {
	live     *unstructured.Unstructured
	waitsFor string
	// drifted says that a repair is due and was put off.
	drifted bool
}

const waitsForEarlier = "it waits for the objects before it"

func (p *pass) whenAbsent(ctx context.Context, s step) (progress, error) {
	e := s.entry
	deleted := e.UID != "" && e.Hash == s.hash
	expired := deleted && expires(s.object)
	if expired && !e.Ended {
		if err := p.recoverEnd(ctx, s); err != nil {
			return progress{}, err
		}
	}
	retry := e.Failure != "" && e.Attempt != p.set.Attempt
	switch {
	case p.onlyReads(s), !retry && (e.Complete || expired && e.Ended):
		return progress{}, nil
	case deleted && !retry:
		if !p.mayRepair(s.Ref) {
			return progress{}, nil
		}
		live, err := p.create(ctx, s)
		if err == nil {
			p.noteRepair(ctx, s, live, "It had been deleted, and was created again")
		}
		return progress{live: live}, err
	case p.halted:
		return progress{waitsFor: waitsForEarlier}, nil
	default:
		live, err := p.create(ctx, s)
		return progress{live: live}, err
	}
}

func (p *pass) whenPresent(ctx context.Context, s step, live *unstructured.Unstructured) (progress, error) {
	e := s.entry
	known := e.UID == live.GetUID()
	retry := known && e.Failure != "" && e.Attempt != p.set.Attempt
	if p.set.Executor != nil && !known && !s.implied && e.Fate == fateDelete {
		// Objects are removed with the agent's rights, so an executor takes on only what it could delete itself.
		err := p.writer.Resource(s.resource).Namespace(s.Namespace).Delete(ctx, s.Name, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
		if err != nil {
			e.Fate = fateKeep
			return progress{}, err
		}
	}
	// A Job that has done its work may well be on its way out by its TTL.
	spent := known && e.Ended && e.Hash == s.hash && !retry
	switch {
	case s.strategy == workv1.UpdateStrategyTypeReadOnly || p.set.Frozen:
		return progress{live: live}, nil
	case live.GetDeletionTimestamp() != nil && !spent:
		return progress{live: live, waitsFor: "it is being deleted, and will be created again once it is gone"}, nil
	case p.onlyReads(s):
		// The holder may not have written what both want yet.
		same, err := p.wouldStay(ctx, s, live)
		if !same {
			return progress{live: live, waitsFor: "another addon or work holds it, and has not applied the same content"}, err
		}
		e.applied = applied{UID: live.GetUID(), Hash: s.hash}
		return progress{live: live}, nil
	case retry && !p.halted:
		return p.replace(ctx, s, live)
	case e.Complete && !retry:
		return progress{live: live}, nil
	case !s.updates():
		if !known {
			e.applied = applied{UID: live.GetUID(), Attempt: p.set.Attempt}
		}
		e.Hash = s.hash
		return progress{live: live}, nil
	case e.Hash == s.hash && !retry:
		if known && e.Fields == ownedFields(live, p.manager(s)) {
			return progress{live: live}, nil
		}
		return p.repair(ctx, s, live)
	case p.halted:
		return progress{live: live, waitsFor: waitsForEarlier}, nil
	default:
		return p.update(ctx, s, live)
	}
}

// onlyReads says that the object is not this owner's to write.
func (p *pass) onlyReads(s step) bool {
	return s.strategy == workv1.UpdateStrategyTypeReadOnly || p.set.Frozen || s.guest && !s.is(namespaceKind)
}

func (p *pass) watch(s scope) cache.SharedIndexInformer {
	p.scopes.Insert(s)
	return p.watches.need(p.Owner, s)
}

func (p *pass) watchObject(s step) cache.SharedIndexInformer {
	if s.updates() {
		return p.watch(kindScope(s.Ref, s.resource))
	}
	return p.watch(objectScope(s.Ref, s.resource))
}

// fail keeps the first error, and prefers a lasting one to a passing one.
func (p *pass) fail(err *Error) {
	if err != nil && (p.outcome.Err == nil || p.outcome.Err.Passing && !err.Passing) {
		p.outcome.Err = err
	}
}

func (p *pass) recheckAfter(delay time.Duration) {
	if p.outcome.RecheckAfter == 0 || delay < p.outcome.RecheckAfter {
		p.outcome.RecheckAfter = delay
	}
}

// slim drops from an object what nothing reads once it is applied.
func slim(live *unstructured.Unstructured, config workv1.ManifestConfigOption) *unstructured.Unstructured {
	live.SetManagedFields(nil)
	if len(config.ConditionRules)+len(config.FeedbackRules) > 0 {
		return live
	}
	switch live.GroupVersionKind().GroupKind() {
	case secretKind, configMapKind:
		delete(live.Object, "data")
		delete(live.Object, "binaryData")
	case crdKind:
		unstructured.RemoveNestedField(live.Object, "spec", "versions")
	}
	return live
}

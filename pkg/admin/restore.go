package admin

import (
	"context"
	"slices"

	"k8s.io/apiserver/pkg/authentication/user"

	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/revision"
)

// Restore creates those of a commit's objects that no longer exist, as they were at the revision that published it. It
// needs no Git server.
func (s *Service) Restore(ctx context.Context, actor user.Info, commit v1alpha1.GitCommit, published int64, objects []v1alpha1.ObjectRef) (outcome adminv1alpha1.Outcome, err error) {
	r, err := s.begin(ctx, actor, adminv1alpha1.Publications, v1alpha1.RevisionGit, adminv1alpha1.Request{Summary: "restore what was deleted"})
	if err == nil {
		r.commit = &commit
		r.prepare = func(ctx context.Context, d *draft) error { return d.prepareRestore(ctx, published, objects) }
		outcome, err = s.guard(ctx, r)
	}
	return answer(ctx, outcome, err)
}

func (d *draft) prepareRestore(ctx context.Context, published int64, objects []revision.Ref) error {
	if _, err := d.load(ctx, objects...); err != nil {
		return err
	}
	// If that revision is no longer kept, the last one that had the object will do.
	sources := d.log
	if r := d.log.Get(published); r != nil {
		sources = slices.Concat(revision.Log{r}, d.log)
	}
	restored := revision.State{}
	for _, ref := range objects {
		if d.world[ref] != nil || prunedSince(d.log, published, ref) {
			continue
		}
		for i := 0; restored[ref] == nil; i++ {
			if i == len(sources) {
				return adminv1alpha1.CodeNotFound.Errorf("no revision that is kept has %s: change forceSyncGeneration to publish it again", ref)
			}
			record, err := d.ReadRecord(ctx, sources[i])
			if err != nil {
				return err
			}
			restored.Set(ref, record.State[ref])
		}
	}
	d.subjects = restored.Refs()
	d.edit = func(state revision.State) {
		for ref, e := range restored {
			state.Set(ref, e)
		}
	}
	return nil
}

// prunedSince finds the work of a later commit, which the caller may have been stopped before recording.
func prunedSince(log revision.Log, number int64, ref revision.Ref) bool {
	return slices.ContainsFunc(log, func(r *v1alpha1.AddOnRevision) bool {
		return r.Spec.Number > number && r.Spec.Kind == v1alpha1.RevisionGit &&
			slices.ContainsFunc(r.Spec.Changes, func(c v1alpha1.ObjectChange) bool { return c.ObjectRef == ref && c.Op == v1alpha1.OpDelete })
	})
}

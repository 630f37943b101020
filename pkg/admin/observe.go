package admin

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/revision"
)

// Observe records what has been done to the objects themselves: to any addon or policy, and to those that are named.
func (s *Service) Observe(ctx context.Context, touched []v1alpha1.ObjectRef) error {
	known := s.newContents()
	_, err := persist(ctx, func(ctx context.Context) (struct{}, error) {
		v, err := s.look(ctx, known)
		if err == nil {
			err = v.observe(ctx, touched)
		}
		return struct{}{}, err
	})
	return err
}

func (v *view) observe(ctx context.Context, touched []revision.Ref) error {
	used := v.world.Used()
	touched = slices.DeleteFunc(slices.Clone(touched), func(ref revision.Ref) bool { return v.head[ref] == nil && !used.Has(ref) })
	if _, err := v.load(ctx, touched...); err != nil {
		return err
	}
	if err := v.loadAddOns(ctx, v.world.Reach(revision.RefsOf(v.head.Compare(v.world))...)...); err != nil {
		return err
	}
	editor := func(ref revision.Ref) string {
		if v.world[ref] == nil || v.objects[ref] == nil {
			return revision.UnknownActor
		}
		return revision.Editor(v.objects[ref])
	}
	for _, edit := range v.head.Edits(v.world, editor) {
		if _, err := v.note(ctx, v1alpha1.AddOnRevisionSpec{Kind: v1alpha1.RevisionObserved, Actor: edit.Actor}, edit.Record); err != nil {
			return err
		}
	}
	return nil
}

// note commits a revision of something that has already happened. It is about these addons, and any that it changes.
func (v *view) note(ctx context.Context, spec v1alpha1.AddOnRevisionSpec, record *revision.Record, addons ...string) (*v1alpha1.AddOnRevision, error) {
	if err := v.keepContents(ctx, record); err != nil {
		return nil, err
	}
	changed := revision.RefsOf(record.Changes)
	reached := sets.New(addons...).Insert(v.head.Reach(changed...)...).Insert(record.State.Reach(changed...)...)
	spec.Base = v.log.Head()
	return v.append(ctx, spec, record, sets.List(reached), v1alpha1.RevisionApplied)
}

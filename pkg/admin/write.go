package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"

	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/resolve"
	"github.com/wheelwright-ocm/wheelwright/pkg/revision"
)

var (
	dryRun  = []string{metav1.DryRunAll}
	forReal []string
)

// put writes what onto makes of the live object, which may be nil, on condition that this is still as it was.
func (s *Service) put(ctx context.Context, ref revision.Ref, dry []string, onto func(*unstructured.Unstructured) (*unstructured.Unstructured, error)) (stored *unstructured.Unstructured, err error) {
	err = s.withLive(ctx, ref, func(live *unstructured.Unstructured) error {
		if live != nil && live.GetDeletionTimestamp() != nil {
			return adminv1alpha1.CodeBusy.Errorf("%s is being deleted: try again when it is gone", ref)
		}
		object, err := onto(live)
		if err != nil {
			return err
		}
		if object.SetNamespace(ref.Namespace); live == nil {
			stored, err = s.resource(ref).Create(ctx, object,
				metav1.CreateOptions{DryRun: dry, FieldManager: revision.FieldManager, FieldValidation: metav1.FieldValidationStrict})
		} else {
			stored, err = s.resource(ref).Update(ctx, object,
				metav1.UpdateOptions{DryRun: dry, FieldManager: revision.FieldManager, FieldValidation: metav1.FieldValidationStrict})
		}
		return err
	})
	if apierrors.IsAlreadyExists(err) && revision.KindOf(ref.Kind).OptIn {
		return nil, adminv1alpha1.CodeInvalid.Errorf("%s exists without the label %s, so the hub leaves it alone: label it first", ref, resolve.OptedIn)
	}
	return stored, err
}

// withLive reads the object again for as long as another writer comes between that and the write.
func (s *Service) withLive(ctx context.Context, ref revision.Ref, write func(live *unstructured.Unstructured) error) error {
	lostRace := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	backoff := retry.DefaultRetry
	backoff.Steps = 20
	return retry.OnError(backoff, lostRace, func() error {
		live, err := s.read(ctx, ref)
		if err != nil {
			return err
		}
		return write(live)
	})
}

// make carries out one change, if due has nothing against that.
func (s *Service) make(ctx context.Context, known *contents, c revision.Change, dry []string, due func(live *unstructured.Unstructured) error) error {
	if c.After == nil {
		return s.withLive(ctx, c.Ref, func(live *unstructured.Unstructured) error {
			if err := due(live); err != nil || live == nil {
				return err
			}
			options := metav1.NewRVDeletionPrecondition(live.GetResourceVersion())
			options.DryRun = dry
			return s.resource(c.Ref).Delete(ctx, c.Ref.Name, *options)
		})
	}
	content, err := known.get(ctx, c.After.Content)
	if err != nil {
		return err
	}
	_, err = s.put(ctx, c.Ref, dry, func(live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		if err := due(live); err != nil {
			return nil, err
		}
		if live == nil {
			return c.After.Object(content.Content)
		}
		return c.Onto(live, content.Content)
	})
	return err
}

// Why a change is not due.
var (
	errMade   = errors.New("it is made")
	errEdited = errors.New("someone else has edited the object")
)

// standing says how an object stands to a change that was committed when it had that UID and generation.
func (c *contents) standing(change revision.Change, at v1alpha1.ObjectChange, live *unstructured.Unstructured) error {
	now, err := c.entryOf(live)
	switch {
	case err != nil:
		return err
	case now == nil && change.After == nil:
		return errMade
	case now == nil && change.Before == nil:
		return nil
	case now == nil || change.Before != nil && live.GetUID() != at.UID:
		return errEdited
	case change.After != nil && change.IsMade(now):
		return errMade
	case change.After != nil && now.Content == change.After.Content:
		return nil
	case change.Before == nil || now.Content != change.Before.Content:
		return errEdited
	case live.GetGeneration() != at.Generation && change.Ref.Kind != revision.PolicyKind:
		// A pause moves a policy's generation, and is no part of its content.
		return errEdited
	default:
		return nil
	}
}

// Write writes a committed revision's objects, or the rest of them, and returns those that someone edited first. Their
// edit stands. If it came before the first write, nothing is written; if later, the rest is, as if it had come after all.
// An error is fit for the revision's status.
func (s *Service) Write(ctx context.Context, r *v1alpha1.AddOnRevision) (edited []v1alpha1.ObjectRef, err error) {
	record, err := s.ReadRecord(ctx, r)
	if err != nil {
		return nil, err
	}
	known, writes := s.newContents(), record.Writes()
	// Both lists begin with the writes, in one order.
	standing := func(i int) func(*unstructured.Unstructured) error {
		return func(live *unstructured.Unstructured) error { return known.standing(writes[i], r.Spec.Changes[i], live) }
	}
	found := make([]error, len(writes))
	if err := each(writes, func(i int, c revision.Change) error {
		live, err := s.read(ctx, c.Ref)
		if found[i] = standing(i)(live); err == nil && c.After != nil {
			// Half of a revision is worse than none, so all that it takes is at hand before the first write.
			_, err = known.get(ctx, c.After.Content)
		}
		return err
	}); err != nil {
		return nil, err
	}
	is := func(target error) func(error) bool { return func(err error) bool { return errors.Is(err, target) } }
	abandoned := slices.ContainsFunc(found, is(errEdited)) && !slices.ContainsFunc(found, is(errMade))

	for i, c := range writes {
		if found[i] == nil && !abandoned {
			found[i] = s.make(ctx, known, c, forReal, standing(i))
		}
		switch err := found[i]; {
		case errors.Is(err, errEdited):
			edited = append(edited, c.Ref)
		case err != nil && !errors.Is(err, errMade):
			evidence, maskErr := s.evidence(ctx, known, nil, writes, record.State)
			if maskErr != nil {
				return nil, maskErr
			}
			return nil, fmt.Errorf("writing %s: %s", c.Ref, evidence.Mask().Text(err.Error()))
		}
	}
	return edited, nil
}

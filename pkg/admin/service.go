// Package admin is the one guarded path by which addons are published and rolled back, and their history is read.
package admin

import (
	"context"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"

	"github.com/wheelwright-ocm/wheelwright/pkg/admission"
	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

// Keys are the hub's. A hubapi.Keys converts to them.
type Keys struct {
	Seal         admission.Key
	SnapshotName []byte
	SecretHash   []byte
}

// Service reads from the API server, not from caches, so that any replica can serve. It is safe for concurrent use.
// Every error that it returns has an adminv1alpha1.Code and is fit for the caller to see; what the backend said is logged.
type Service struct{}

// New returns a service that acts with the hub's own rights. It makes no request and starts nothing.
func New(*rest.Config, Keys) (*Service, error) { return &Service{}, nil }

// Commit is a repository's content at one commit.
type Commit struct {
	v1alpha1.GitCommit
	// Subject becomes the revision's summary.
	Subject string
	// Objects are all that the repository holds. Those that name no namespace go to the AddOnRepo's. Each is given
	// v1alpha1.RepoAnnotation. One that exists and that nobody owns is taken over.
	Objects []adminv1alpha1.SourcedObject
	// Prune deletes, last, what the repository published before and no longer holds. With no Objects that is all of it:
	// the caller decides whether an empty commit may do that.
	Prune bool
	// Restore only creates those of the Objects that do not exist.
	Restore bool
}

// HistoryQuery asks for a page of history.
type HistoryQuery struct {
	// AddOn narrows it to the revisions that reach one addon.
	AddOn string
	// Limit is DefaultPageSize if 0, and at most MaxPageSize. Continue is that of the page before.
	Limit    int64
	Continue string
}

var errNotYet = adminv1alpha1.CodeUnavailable.Errorf("this hub does not publish revisions")

// Publish checks the actor's right to create publications, and to make each change.
func (s *Service) Publish(context.Context, user.Info, adminv1alpha1.PublicationSpec) (adminv1alpha1.Outcome, error) {
	return adminv1alpha1.Outcome{}, errNotYet
}

// PublishCommit is Publish for an AddOnRepo, whose service account is the actor. A commit that changes nothing is Unchanged.
// Call it again after CodeConflict, and after an error that is Retryable.
func (s *Service) PublishCommit(context.Context, user.Info, Commit) (adminv1alpha1.Outcome, error) {
	return adminv1alpha1.Outcome{}, errNotYet
}

// Rollback checks the actor's right to create rollbacks, and to make each change.
func (s *Service) Rollback(context.Context, user.Info, adminv1alpha1.RollbackSpec) (adminv1alpha1.Outcome, error) {
	return adminv1alpha1.Outcome{}, errNotYet
}

// Record checks the actor's right to create actions, and to do what they say that they did.
func (s *Service) Record(context.Context, user.Info, adminv1alpha1.ActionSpec) (adminv1alpha1.Outcome, error) {
	return adminv1alpha1.Outcome{}, errNotYet
}

// History returns a page, newest first. As with the other reads, the caller has checked authority.
func (s *Service) History(context.Context, HistoryQuery) (*adminv1alpha1.RevisionList, error) {
	return nil, errNotYet
}

// Revision returns one revision with its diff.
func (s *Service) Revision(context.Context, int64) (*adminv1alpha1.Revision, error) {
	return nil, errNotYet
}

// Convergence says how far each of an addon's clusters has got.
func (s *Service) Convergence(context.Context, string) (*adminv1alpha1.Convergence, error) {
	return nil, errNotYet
}

// Owned returns the objects of the head that an AddOnRepo published, and the addons that they reach.
func (s *Service) Owned(ctx context.Context, repo string) (objects []v1alpha1.ObjectRef, addons []string, err error) {
	return nil, nil, errNotYet
}

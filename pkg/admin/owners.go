package admin

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/revision"
)

// checkOwners refuses a change that another tool would undo.
func (d *draft) checkOwners(ctx context.Context) error {
	if d.force {
		return nil
	}
	owned, owner, err := d.firstOwned(ctx, d.writes)
	if err != nil || owner == "" {
		return err
	}
	remedy := "change it at its source, or force the change"
	if d.commit != nil {
		remedy = "keep it in one source only"
	}
	return adminv1alpha1.CodeOwned.Errorf("%s is owned by %s, which would undo this: %s", owned, owner, remedy)
}

// firstOwned finds among the changes an object that someone other than the request's source keeps as they have it.
func (d *draft) firstOwned(ctx context.Context, changes []revision.Change) (owned revision.Ref, owner string, err error) {
	gone := map[string]bool{"": true}
	if d.commit != nil {
		gone[d.commit.Repo] = true
	}
	for _, c := range changes {
		object := d.objects[c.Ref]
		if object == nil {
			continue
		}
		if owner := revision.Owner(object); owner != "" {
			return c.Ref, owner, nil
		}
		if repo := object.GetAnnotations()[v1alpha1.RepoAnnotation]; !gone[repo] {
			if exists, err := d.repoExists(ctx, repo); exists || err != nil {
				return c.Ref, "AddOnRepo " + repo, err
			}
			gone[repo] = true
		}
	}
	return owned, "", nil
}

func (s *Service) repoExists(ctx context.Context, repo string) (bool, error) {
	namespace, name, _ := strings.Cut(repo, "/")
	if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Subdomain(name)) > 0 {
		return false, nil
	}
	_, err := s.dynamic.Resource(v1alpha1.SchemeGroupVersion.WithResource("addonrepos")).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// Owned returns the objects of the head that an AddOnRepo, as namespace/name, published, and the addons that they reach.
func (s *Service) Owned(ctx context.Context, repo string) (objects []v1alpha1.ObjectRef, addons []string, err error) {
	log, err := s.readLog(ctx)
	if err != nil {
		return nil, nil, err
	}
	head, err := s.headState(ctx, log)
	objects = head.OwnedBy(repo)
	return objects, head.Reach(objects...), err
}

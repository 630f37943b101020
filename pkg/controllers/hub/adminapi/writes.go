package adminapi

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/endpoints/request"
	kjson "sigs.k8s.io/json"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
)

// No answer repeats its request's spec or annotations: they may hold secret values.

func (s server) publish(r *http.Request, _ string) (any, error) {
	var asked v1alpha1.Publication
	dryRun, err := decode(r, publicationKind, &asked)
	if err != nil {
		return nil, err
	}
	asked.Spec.DryRun = asked.Spec.DryRun || dryRun
	outcome, err := s.service.Publish(r.Context(), actor(r), asked.Spec)
	return v1alpha1.Publication{TypeMeta: asked.TypeMeta, ObjectMeta: named(outcome.Revision), Status: outcome}, err
}

func (s server) rollback(r *http.Request, _ string) (any, error) {
	var asked v1alpha1.Rollback
	dryRun, err := decode(r, rollbackKind, &asked)
	if err != nil {
		return nil, err
	}
	asked.Spec.DryRun = asked.Spec.DryRun || dryRun
	outcome, err := s.service.Rollback(r.Context(), actor(r), asked.Spec)
	return v1alpha1.Rollback{TypeMeta: asked.TypeMeta, ObjectMeta: named(outcome.Revision), Status: outcome}, err
}

func (s server) record(r *http.Request, _ string) (any, error) {
	var asked v1alpha1.Action
	dryRun, err := decode(r, actionKind, &asked)
	if err != nil {
		return nil, err
	}
	if dryRun {
		return nil, v1alpha1.CodeInvalid.Errorf("an Action has no dry run")
	}
	outcome, err := s.service.Record(r.Context(), actor(r), asked.Spec)
	return v1alpha1.Action{TypeMeta: asked.TypeMeta, ObjectMeta: named(outcome.Revision), Status: outcome}, err
}

func actor(r *http.Request) user.Info {
	info, _ := request.UserFrom(r.Context())
	return info
}

func named(revision int64) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: strconv.FormatInt(revision, 10)}
}

// decode is strict whatever the query's fieldValidation says: a misspelt dryRun or expect must not publish.
func decode(r *http.Request, kind string, into interface {
	GroupVersionKind() schema.GroupVersionKind
}) (dryRun bool, _ error) {
	modes := r.URL.Query()["dryRun"]
	if slices.ContainsFunc(modes, func(mode string) bool { return mode != metav1.DryRunAll }) {
		return false, v1alpha1.CodeInvalid.Errorf("the query's dryRun can only be %s", metav1.DryRunAll)
	}
	// kubectl create --raw names no type.
	if header := r.Header.Get("Content-Type"); header != "" {
		if mediaType, _, _ := mime.ParseMediaType(header); mediaType != runtime.ContentTypeJSON {
			return false, v1alpha1.CodeInvalid.Errorf("the Content-Type must be %s", runtime.ContentTypeJSON)
		}
	}
	body, err := io.ReadAll(r.Body)
	if tooLarge, is := errors.AsType[*http.MaxBytesError](err); is {
		return false, v1alpha1.CodeTooLarge.Errorf("the request is over the limit of %d MiB", tooLarge.Limit>>20)
	} else if err != nil {
		return false, err
	}
	strict, err := kjson.UnmarshalStrict(body, into)
	if syntax, offset := kjson.SyntaxErrorOffset(err); syntax {
		return false, v1alpha1.CodeInvalid.Errorf("the request is not JSON at byte %d", offset)
	}
	if want := v1alpha1.SchemeGroupVersion.WithKind(kind); err == nil && into.GroupVersionKind() != want {
		return false, v1alpha1.CodeInvalid.Errorf("the request must have the apiVersion %s and the kind %s", want.GroupVersion(), kind)
	}
	if err := utilerrors.NewAggregate(append(strict, err)); err != nil {
		return false, v1alpha1.CodeInvalid.Errorf("%s: %v", kind, err)
	}
	return len(modes) > 0, nil
}

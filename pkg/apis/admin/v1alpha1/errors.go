package v1alpha1

import (
	"errors"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Code says why a request was refused. It is the type of the first of a Status's causes, and does not change between releases.
type Code string

const (
	// CodeInvalid means that an object, a reference or a render is wrong.
	CodeInvalid Code = "Invalid"
	// CodeForbidden means that the caller lacks a right.
	CodeForbidden Code = "Forbidden"
	// CodeConflict means that an addon that the change reaches has changed since the base.
	CodeConflict Code = "Conflict"
	// CodeKeyReused means that the caller has used the idempotency key for another change.
	CodeKeyReused Code = "KeyReused"
	// CodeOwned means that Argo CD, Flux or an AddOnRepo owns an object, and would undo the change.
	CodeOwned Code = "Owned"
	// CodeNotFound means that there is no such addon or revision, or no longer.
	CodeNotFound Code = "NotFound"
	// CodeTooLarge means that the request is past a limit.
	CodeTooLarge Code = "TooLarge"
	// CodeBusy means that an earlier revision of the same addons is still being written. A retry can help.
	CodeBusy Code = "Busy"
	// CodeUnavailable means that something that the hub depends on did not answer. A retry can help.
	CodeUnavailable Code = "Unavailable"
)

// Retryable says whether the same request may succeed later.
func (c Code) Retryable() bool { return c == CodeBusy || c == CodeUnavailable }

// Errorf returns a refusal. One that a retry can help has retryAfterSeconds.
func (c Code) Errorf(format string, args ...any) *apierrors.StatusError {
	status := metav1.Status{Status: metav1.StatusFailure, Message: fmt.Sprintf(format, args...)}
	status.Details = &metav1.StatusDetails{Group: GroupName, Causes: []metav1.StatusCause{{Type: metav1.CauseType(c)}}}
	switch c {
	case CodeInvalid:
		// kubectl prints only the causes of a 422.
		status.Code, status.Reason = http.StatusBadRequest, metav1.StatusReasonBadRequest
	case CodeForbidden:
		status.Code, status.Reason = http.StatusForbidden, metav1.StatusReasonForbidden
	case CodeConflict, CodeKeyReused, CodeOwned:
		status.Code, status.Reason = http.StatusConflict, metav1.StatusReasonConflict
	case CodeNotFound:
		status.Code, status.Reason = http.StatusNotFound, metav1.StatusReasonNotFound
	case CodeTooLarge:
		status.Code, status.Reason = http.StatusRequestEntityTooLarge, metav1.StatusReasonRequestEntityTooLarge
	default:
		status.Code, status.Reason, status.Details.RetryAfterSeconds = http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable, 1
	}
	return &apierrors.StatusError{ErrStatus: status}
}

// CodeOf returns the code of a refusal by this API, and is empty for any other error.
func CodeOf(err error) Code {
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		// A client makes up a Status of this shape, too, for an answer that is not one.
		if details := refusal.ErrStatus.Details; details != nil && details.Group == GroupName && len(details.Causes) > 0 && !apierrors.IsUnexpectedServerError(refusal) {
			return Code(details.Causes[0].Type)
		}
	}
	return ""
}

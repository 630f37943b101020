package snapshot

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

// Read fetches a snapshot and checks it against its digest. It needs only the right to get Secrets.
func Read(ctx context.Context, secrets corev1client.SecretInterface, name string) (v1alpha1.Snapshot, error) {
	return decode(name, func(part string) (map[string][]byte, error) {
		secret, err := secrets.Get(ctx, part, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil, ErrMissing
		}
		if err != nil {
			return nil, fmt.Errorf("reading a snapshot: %w", WithoutName(err, name))
		}
		return secret.Data, nil
	})
}

// WithoutName takes a snapshot's name out of an error from the API server or the way to it.
func WithoutName(err error, name string) error {
	return nameless{message: strings.ReplaceAll(err.Error(), name, "<snapshot>"), cause: err}
}

// nameless keeps its cause, so that a caller can tell a refusal from an outage.
type nameless struct {
	message string
	cause   error
}

func (e nameless) Error() string { return e.message }
func (e nameless) Unwrap() error { return e.cause }

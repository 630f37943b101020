package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/net/http2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"

	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
)

// persistFor outlasts a restart of the hub.
const persistFor = 30 * time.Second

// errNoAnswer leaves open whether a request took effect.
var errNoAnswer = errors.New("gave up on the hub")

// persist repeats a request that is safe to repeat while its answer is lost, or says that a retry can help.
func persist[T any](ctx context.Context, e *env, request func() (T, error)) (T, error) {
	pause := wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 4}
	var deadline time.Time
	for {
		answer, err := request()
		first := deadline.IsZero()
		switch {
		case err != nil && ctx.Err() != nil:
			return answer, fmt.Errorf("%w: %w", errNoAnswer, err)
		// An address that refuses the first connection is more likely wrong than restarting.
		case err == nil, !mayPass(err) && (first || !utilnet.IsConnectionRefused(err)):
			return answer, err
		case first:
			deadline = time.Now().Add(persistFor)
			e.warn("%v; trying again for %s", err, persistFor)
		case time.Now().After(deadline):
			return answer, fmt.Errorf("%w: %w", errNoAnswer, err)
		}
		select {
		case <-time.After(pause.Step()):
		case <-ctx.Done():
		}
	}
}

func mayPass(err error) bool {
	if code := adminv1alpha1.CodeOf(err); code != "" {
		return code.Retryable()
	}
	return apierrors.IsInternalError(err) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) ||
		utilnet.IsProbableEOF(err) || utilnet.IsConnectionReset(err) || utilnet.IsHTTP2ConnectionLost(err) || utilnet.IsTimeout(err) ||
		errors.As(err, new(http2.StreamError))
}

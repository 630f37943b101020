// Package certificate keeps a client certificate from a CertificateSigningRequest signer in a Secret, and renews it in time.
package certificate

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/keyutil"
	"k8s.io/klog/v2"
)

const (
	firstRetry   = 250 * time.Millisecond
	longestRetry = 5 * time.Second
	// longestWait bounds a wait for approval, so that credentials that expire meanwhile are noticed.
	longestWait = time.Minute
	// longestSleep bounds the harm of a timer that stands still while its machine is suspended.
	longestSleep = 10 * time.Minute
)

// Rotator keeps one certificate. It holds no state but the Secret, so it may be stopped at any point.
type Rotator struct {
	Request Request
	// Secrets and SecretName say where to keep it, under tls.crt and tls.key. Keys that others put there stay.
	Secrets    corev1client.SecretInterface
	SecretName string
	// Client returns the client to ask with. renewing says whether there is a valid certificate.
	Client func(ctx context.Context, renewing bool) (kubernetes.Interface, error)
	// Use is given the valid certificate, or nil if there is none, at least whenever that changes.
	Use func(*tls.Certificate)
}

// Run keeps the certificate valid until the context ends.
func (r *Rotator) Run(ctx context.Context) {
	retry := firstRetry
	for ctx.Err() == nil {
		sleep, err := r.step(ctx)
		if err == nil {
			retry = firstRetry
		} else if ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot get a certificate; trying again", "secret", r.SecretName)
			sleep, retry = wait.Jitter(retry, 0.5), min(2*retry, longestRetry)
		}
		select {
		case <-ctx.Done():
		case <-time.After(sleep):
		}
	}
}

// step does what is due, and says how long nothing more is.
func (r *Rotator) step(ctx context.Context) (time.Duration, error) {
	stored, err := load(ctx, r.Secrets, r.SecretName)
	if err != nil {
		return 0, err
	}
	now, patience := time.Now(), longestWait
	current := stored.certificate(r.Request.purpose(), now)
	r.Use(current)
	if current != nil {
		if due := renewalTime(current.Leaf, stored.obtained()); now.Before(due) {
			return min(due.Sub(now), longestSleep), nil
		}
		patience = min(patience, current.Leaf.NotAfter.Sub(now))
	}
	// The key is stored before it is used, and names the request, so that a restart finds that request again.
	if _, err := keyutil.ParsePrivateKeyPEM(stored.pendingKey()); err != nil {
		return 0, stored.startRequest(ctx)
	}

	issued, err := r.obtain(ctx, stored.pendingKey(), current != nil, patience)
	if errors.Is(err, errPending) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	now = time.Now()
	pair, err := validPair(issued, stored.pendingKey(), now)
	if err != nil {
		return 0, errors.Join(fmt.Errorf("the issued certificate is of no use: %w", err), stored.startRequest(ctx))
	}
	klog.FromContext(ctx).Info("Got a certificate", "secret", r.SecretName, "expires", pair.Leaf.NotAfter)
	return 0, stored.finishRequest(ctx, issued, r.Request.purpose(), now)
}

func (r *Rotator) obtain(ctx context.Context, key []byte, renewing bool, patience time.Duration) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	client, err := r.Client(ctx, renewing)
	if err != nil {
		return nil, err
	}
	return r.Request.submit(ctx, client, key)
}

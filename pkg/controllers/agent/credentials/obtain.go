package credentials

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"reflect"
	"slices"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/certificate"
	"github.com/wheelwright-ocm/wheelwright/pkg/registration"
)

const (
	defaultTokenLifetime = 30 * 24 * time.Hour
	// longestSleep bounds the harm of a timer that stands still while its machine is suspended.
	longestSleep = 10 * time.Minute

	purposeKey = "purpose"
	renewKey   = "renew"
)

// rotation is a running certificate.Rotator.
type rotation struct {
	addon   string
	store   types.UID
	request certificate.Request
	stop    func()
}

func (c *Controller) obtain(ctx context.Context, addon *install, want credential, store *corev1.Secret) error {
	if want.token {
		return c.keepToken(ctx, addon, store)
	}
	// After a change of driver, the subject is the ServiceAccount's until the hub has heard of that.
	if want.Subject.User != c.identity(addon.Name).TokenUser() {
		c.rotate(ctx, want, store)
	}
	return nil
}

// rotate keeps a rotator running for the store, and starts it again when the request changes or the store was lost.
func (c *Controller) rotate(ctx context.Context, want credential, store *corev1.Secret) {
	id := c.identity(want.addon)
	request := certificate.Request{
		Subject: id.Subject(want.RegistrationConfig), DNSNames: []string{id.DNSName()}, Signer: want.SignerName,
		Scope: c.Scope, Lifetime: c.Lifetime,
		NamePrefix: "addon-" + id.Cluster + "-" + id.Name + "-",
		Labels:     map[string]string{clusterv1.ClusterNameLabelKey: id.Cluster, addonv1alpha1.AddonLabelKey: id.Name},
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if running := c.rotations[store.Name]; running != nil {
		if running.store == store.UID && reflect.DeepEqual(running.request, request) {
			return
		}
		running.stop()
	}
	rotator := &certificate.Rotator{
		Request: request, Secrets: c.cluster.CoreV1().Secrets(store.Namespace), SecretName: store.Name,
		Client: func(context.Context, bool) (kubernetes.Interface, error) { return c.hub, nil },
		// The store's watch event publishes the certificate.
		Use: func(*tls.Certificate) {},
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		rotator.Run(ctx)
	}()
	c.rotations[store.Name] = &rotation{addon: want.addon, store: store.UID, request: request, stop: func() { cancel(); <-done }}
}

// stopRotations returns when none of an addon's rotators writes any more, but those of these credentials.
func (c *Controller) stopRotations(addon string, keep []credential) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for store, running := range c.rotations {
		if running.addon == addon && !slices.ContainsFunc(keep, func(k credential) bool { return k.store().Name == store }) {
			running.stop()
			delete(c.rotations, store)
		}
	}
}

// keepToken asks for a token when the stored one is two thirds spent, or is that of an earlier ServiceAccount.
func (c *Controller) keepToken(ctx context.Context, addon *install, store *corev1.Secret) error {
	ready := meta.FindStatusCondition(addon.Status.Conditions, registration.ConditionTokenReady)
	if ready == nil || ready.Status != metav1.ConditionTrue {
		return nil
	}
	// The message holds the ServiceAccount's UID.
	purpose := c.Scope + " " + ready.Message
	renew, _ := time.Parse(time.RFC3339, string(store.Data[renewKey]))
	if left := time.Until(renew); left > 0 && string(store.Data[purposeKey]) == purpose {
		c.queue.QueueAfter(addon.Name, min(left, longestSleep))
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	seconds := int64(cmp.Or(c.Lifetime, defaultTokenLifetime) / time.Second)
	issued, err := c.hub.CoreV1().ServiceAccounts(c.ClusterName).CreateToken(ctx, c.identity(addon.Name).ServiceAccount(),
		&authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: &seconds}}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("requesting a token: %w", err)
	}
	// The hub may have shortened the lifetime. Its expiry time would depend on the two clocks agreeing.
	renew = time.Now().Add(time.Duration(*issued.Spec.ExpirationSeconds) * time.Second * 2 / 3)
	store = store.DeepCopy()
	store.Data = map[string][]byte{tokenKey: []byte(issued.Status.Token), purposeKey: []byte(purpose), renewKey: []byte(renew.UTC().Format(time.RFC3339))}
	return c.secrets.Record(c.cluster.CoreV1().Secrets(store.Namespace).Update(ctx, store, metav1.UpdateOptions{}))
}

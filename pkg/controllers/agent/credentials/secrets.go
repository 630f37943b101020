package credentials

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/pkg/admission"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/apierr"
	"github.com/wheelwright-ocm/wheelwright/pkg/registration"
)

const (
	fieldManager = "wheelwright-credentials"
	// storePrefix ends in the version of a store's format.
	storePrefix = "wheelwright-credentials-v1-"

	// addonLabel names the addon on a store and on its copy.
	addonLabel = v1alpha1.GroupName + "/credentials-of"
	// A store says what it holds, where its copy goes, and what becomes of that if the addon is found gone.
	signerAnnotation    = v1alpha1.GroupName + "/signer"
	namespaceAnnotation = v1alpha1.GroupName + "/namespace"
	fateAnnotation      = v1alpha1.GroupName + "/removal"

	tokenKey = corev1.ServiceAccountTokenKey
)

// credential is one that an addon should have.
type credential struct {
	addonv1alpha1.RegistrationConfig
	addon, namespace string
	token            bool
	fate             admission.Removal
}

func (c *Controller) credentialsOf(addon *install) []credential {
	var fate admission.Removal
	if addon.DeletionTimestamp != nil {
		fate = fateOf(addon)
	}
	var all []credential
	for _, config := range addon.Status.Registrations {
		if !slices.ContainsFunc(all, func(other credential) bool { return other.SignerName == config.SignerName }) {
			token := c.Driver == registration.DriverToken && config.SignerName == registration.KubeClientSigner
			all = append(all, credential{config, addon.Name, registration.AgentNamespace(addon), token, fate})
		}
	}
	return all
}

func (c credential) store() cache.ObjectName {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %t", c.addon, c.SignerName, c.token))
	return cache.NewObjectName(v1alpha1.AgentNamespace, fmt.Sprintf("%s%x", storePrefix, digest[:10]))
}

func (c credential) copy() cache.ObjectName {
	return cache.NewObjectName(c.namespace, registration.SecretName(c.addon, c.SignerName))
}

func addonOf(secret *corev1.Secret) []string { return []string{secret.Labels[addonLabel]} }

func isStore(secret *corev1.Secret) bool {
	return secret.Namespace == v1alpha1.AgentNamespace && secret.Annotations[signerAnnotation] != ""
}

func (c *Controller) storesOf(addon string) []*corev1.Secret {
	return slices.DeleteFunc(c.secrets.ByIndex(byAddon, addon), func(s *corev1.Secret) bool { return !isStore(s) })
}

func (c *Controller) keepStore(ctx context.Context, want credential) (*corev1.Secret, error) {
	name := want.store()
	store := c.secrets.Get(name.String())
	if store != nil && isStore(store) && store.Annotations[namespaceAnnotation] == want.namespace && store.Annotations[fateAnnotation] == string(want.fate) {
		return store, nil
	}
	return c.apply(ctx, want.addon, corev1apply.Secret(name.Name, name.Namespace).WithAnnotations(map[string]string{
		signerAnnotation: want.SignerName, namespaceAnnotation: want.namespace, fateAnnotation: string(want.fate),
	}))
}

// publish copies what the stores hold to the Secrets that the addon mounts.
func (c *Controller) publish(ctx context.Context, stores []*corev1.Secret) error {
	var errs []error
	for _, store := range stores {
		addon := store.Labels[addonLabel]
		name := cache.NewObjectName(store.Annotations[namespaceAnnotation], registration.SecretName(addon, store.Annotations[signerAnnotation]))
		data, err := c.content(store)
		if len(data) > 0 && !holds(c.secrets.Get(name.String()), data) {
			_, err = c.apply(ctx, addon, corev1apply.Secret(name.Name, name.Namespace).WithData(data))
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// content returns a store's credential under the keys that a klusterlet writes, or nothing if it has none yet.
func (c *Controller) content(store *corev1.Secret) (data map[string][]byte, err error) {
	data = map[string][]byte{"cluster-name": []byte(c.ClusterName)}
	user := &clientcmdapi.AuthInfo{}
	switch {
	case len(store.Data[tokenKey]) > 0:
		data[tokenKey], user.TokenFile = store.Data[tokenKey], tokenKey
	case len(store.Data[corev1.TLSCertKey]) > 0:
		data[corev1.TLSCertKey], user.ClientCertificate = store.Data[corev1.TLSCertKey], corev1.TLSCertKey
		data[corev1.TLSPrivateKeyKey], user.ClientKey = store.Data[corev1.TLSPrivateKeyKey], corev1.TLSPrivateKeyKey
	default:
		return nil, nil
	}
	if store.Annotations[signerAnnotation] != registration.KubeClientSigner {
		return data, nil
	}
	const hub, auth, current = "hub", "default-auth", "default-context"
	data["kubeconfig"], err = clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{hub: c.Hub},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{auth: user},
		Contexts:       map[string]*clientcmdapi.Context{current: {Cluster: hub, AuthInfo: auth, Namespace: "configuration"}},
		CurrentContext: current,
	})
	if err != nil {
		return nil, err
	}
	return data, nil
}

func holds(secret *corev1.Secret, data map[string][]byte) bool {
	for key, value := range data {
		if secret == nil || !bytes.Equal(secret.Data[key], value) {
			return false
		}
	}
	return true
}

func (c *Controller) apply(ctx context.Context, addon string, want *corev1apply.SecretApplyConfiguration) (*corev1.Secret, error) {
	want.WithLabels(map[string]string{addonLabel: addon})
	secret, err := c.cluster.CoreV1().Secrets(*want.Namespace).Apply(ctx, want, metav1.ApplyOptions{FieldManager: fieldManager, Force: true})
	if err = c.secrets.Record(secret, err); err != nil {
		return nil, fmt.Errorf("writing Secret %s/%s: %w", *want.Namespace, *want.Name, err)
	}
	return secret, nil
}

// prune deletes an addon's Secrets but those of these credentials. The stores go last, since they record why.
func (c *Controller) prune(ctx context.Context, addon string, keep []credential) error {
	c.stopRotations(addon, keep)
	var copies, stores []*corev1.Secret
	for _, secret := range c.secrets.ByIndex(byAddon, addon) {
		switch name := cache.MetaObjectToName(secret); {
		case slices.ContainsFunc(keep, func(k credential) bool { return name == k.store() || name == k.copy() }):
		case isStore(secret):
			stores = append(stores, secret)
		default:
			copies = append(copies, secret)
		}
	}
	return c.delete(ctx, append(copies, stores...))
}

func (c *Controller) delete(ctx context.Context, secrets []*corev1.Secret) error {
	for _, secret := range secrets {
		if err := c.cluster.CoreV1().Secrets(secret.Namespace).Delete(ctx, secret.Name, metav1.DeleteOptions{}); apierr.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

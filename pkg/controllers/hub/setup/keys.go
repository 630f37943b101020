package setup

import (
	"context"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/controllers/hub/hubapi"
)

const (
	rootSecretName = "wheelwright-root-key"
	rootFormat     = "v1"
	keyBytes       = 32
)

// loadKeys never replaces a root key, even one that it cannot read: every seal and snapshot name depends on it.
func loadKeys(ctx context.Context, client corev1client.SecretsGetter) (hubapi.Keys, error) {
	secrets := client.Secrets(v1alpha1.SystemNamespace)
	secret, err := secrets.Get(ctx, rootSecretName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		secret, err = secrets.Create(ctx, newRootSecret(), metav1.CreateOptions{})
	}
	if apierrors.IsAlreadyExists(err) {
		secret, err = secrets.Get(ctx, rootSecretName, metav1.GetOptions{})
	}
	if err != nil {
		return hubapi.Keys{}, fmt.Errorf("loading the root key: %w", err)
	}
	root := secret.Data["key"]
	if string(secret.Data["format"]) != rootFormat || len(root) != keyBytes {
		return hubapi.Keys{}, fmt.Errorf("the Secret %s/%s is not a root key in format %s: restore it from a backup, or run the version that wrote it",
			v1alpha1.SystemNamespace, rootSecretName, rootFormat)
	}
	derive := func(purpose string) []byte {
		key, deriveErr := hkdf.Key(sha256.New, root, nil, v1alpha1.GroupName+"/"+purpose, keyBytes)
		err = errors.Join(err, deriveErr)
		return key
	}
	keys := hubapi.Keys{Seal: derive("seal"), SnapshotName: derive("snapshot-name"), SecretHash: derive("secret-hash")}
	return keys, err
}

func newRootSecret() *corev1.Secret {
	root := make([]byte, keyBytes)
	rand.Read(root)
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: rootSecretName},
		Immutable:  new(true),
		Data:       map[string][]byte{"format": []byte(rootFormat), "key": root},
	}
}

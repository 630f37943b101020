package addonregistration

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/wheelwright-ocm/wheelwright/pkg/common/apierr"
	"github.com/wheelwright-ocm/wheelwright/pkg/registration"
)

// answerRequests approves the requests for what the addon is due. The others are not denied: a klusterlet would wait on
// a denied request for good, also when the next admission makes it due.
func (r *reconciler) answerRequests(ctx context.Context, id registration.AddOn, due []registration.Certificate) error {
	requests := r.requests.ByIndex(byInstall, keyOf(id))
	// The first failure goes in a condition, which must not change from one try to the next.
	slices.SortFunc(requests, func(a, b *request) int { return strings.Compare(a.Name, b.Name) })
	var failed error
	for _, csr := range requests {
		if outcome := registration.Outcome(csr); len(csr.Status.Certificate) > 0 || outcome != "" && outcome != certificatesv1.CertificateApproved {
			continue
		}
		certificate, err := id.Match(csr, due)
		if err != nil {
			klog.FromContext(ctx).Info("Leaving a certificate request unanswered", "csr", csr.Name, "cause", err)
			continue
		}
		failed = cmp.Or(failed, r.answer(ctx, csr, certificate))
	}
	return failed
}

func (r *reconciler) answer(ctx context.Context, csr *request, certificate registration.Certificate) (err error) {
	var issued []byte
	if certificate.CA != nil {
		if issued, err = r.sign(ctx, csr, cmp.Or(certificate.CA.Namespace, r.caNamespace), certificate.CA.Name); err != nil {
			return err
		}
	}
	client := r.api.Kube.CertificatesV1().CertificateSigningRequests()
	if registration.Outcome(csr) == "" {
		approved := registration.Decided(csr, certificatesv1.CertificateApproved, "AddOnRegistration", "the addon's admitted template asks for this certificate")
		csr, err = client.UpdateApproval(ctx, csr.Name, approved, metav1.UpdateOptions{})
		err = r.requests.Record(csr, err)
	}
	if err == nil && issued != nil {
		csr = csr.DeepCopy()
		csr.Status.Certificate = issued
		err = r.requests.Record(client.UpdateStatus(ctx, csr, metav1.UpdateOptions{}))
	}
	if apierrors.IsForbidden(err) {
		return refusal{fmt.Errorf("the hub may not issue certificates of the signer %s: %s the verbs approve and sign on that name of the resource signers.certificates.k8s.io",
			certificate.SignerName, grantToHub)}
	}
	return apierr.IgnoreNotFound(err)
}

// sign reads the CA each time, so that the right to get it is enough.
func (r *reconciler) sign(ctx context.Context, csr *request, namespace, name string) ([]byte, error) {
	var ca *corev1.Secret
	err := r.withholder.mayRead(ctx, namespace, name)
	if err == nil {
		ca, err = r.api.Kube.CoreV1().Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
	}
	var issued []byte
	switch {
	case err == nil:
		if issued, err = registration.Sign(csr, ca.Data[corev1.TLSCertKey], ca.Data[corev1.TLSPrivateKeyKey], time.Now()); err == nil {
			return issued, nil
		}
	case apierrors.IsForbidden(err):
		err = errors.New("the hub may not read it: " + grantToHub + " the verb get on it")
	case !apierrors.IsNotFound(err):
		return nil, err
	}
	return nil, refusal{fmt.Errorf("the signing CA in Secret %s/%s: %w", namespace, name, err)}
}

// deleteRequests lets an addon be installed again and again: a klusterlet makes no request for one that has ten on the hub.
func (r *reconciler) deleteRequests(ctx context.Context, id registration.AddOn) error {
	var errs []error
	for _, csr := range r.requests.ByIndex(byInstall, keyOf(id)) {
		errs = append(errs, apierr.IgnoreNotFound(r.api.Kube.CertificatesV1().CertificateSigningRequests().Delete(ctx, csr.Name, metav1.DeleteOptions{})))
	}
	return errors.Join(errs...)
}

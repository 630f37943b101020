package registration

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
)

var clientUsages = sets.New(certificatesv1.UsageClientAuth, certificatesv1.UsageDigitalSignature, certificatesv1.UsageKeyEncipherment)

// CheckRequest returns the user that a request asks to be, if it asks for the identity of the cluster in its label and
// for nothing more.
func CheckRequest(csr *certificatesv1.CertificateSigningRequest) (user string, err error) {
	cluster := csr.Labels[clusterv1.ClusterNameLabelKey]
	if err := CheckName(cluster); err != nil {
		return "", err
	}
	if csr.Spec.SignerName != certificatesv1.KubeAPIServerClientSignerName {
		return "", errors.New("the signer is not " + certificatesv1.KubeAPIServerClientSignerName)
	}
	request, err := parseClientRequest(csr)
	if err != nil {
		return "", err
	}
	return request.Subject.CommonName, checkSubject(cluster, request)
}

func parseClientRequest(csr *certificatesv1.CertificateSigningRequest) (*x509.CertificateRequest, error) {
	if !clientUsages.HasAll(csr.Spec.Usages...) || !slices.Contains(csr.Spec.Usages, certificatesv1.UsageClientAuth) {
		return nil, errors.New("the usages are not those of a client certificate")
	}
	block, _ := pem.Decode(csr.Spec.Request)
	if block == nil {
		return nil, errors.New("the request is not in PEM format")
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return nil, fmt.Errorf("reading the request: %w", err)
	}
	return request, nil
}

func checkSubject(cluster string, request *x509.CertificateRequest) error {
	subject := request.Subject
	agent, ok := strings.CutPrefix(subject.CommonName, Group(cluster)+":")
	switch {
	case !ok || agent == "" || strings.Contains(agent, ":"):
		return fmt.Errorf("the common name is not %s:<agent>", Group(cluster))
	case !sets.New(subject.Organization...).Delete(Group(fleet)).Equal(sets.New(Group(cluster))):
		return fmt.Errorf("the groups are not %s and, optionally, %s", Group(cluster), Group(fleet))
	case len(subject.Names) != 1+len(subject.Organization):
		return errors.New("the subject holds more than a common name and groups")
	case len(request.Extensions) > 0:
		return errors.New("the request holds alternative names or other extensions")
	}
	return nil
}

// Outcome returns the condition that ended a request's wait, or "" while it is pending.
func Outcome(csr *certificatesv1.CertificateSigningRequest) certificatesv1.RequestConditionType {
	for _, outcome := range []certificatesv1.RequestConditionType{certificatesv1.CertificateFailed, certificatesv1.CertificateDenied, certificatesv1.CertificateApproved} {
		if slices.ContainsFunc(csr.Status.Conditions, func(c certificatesv1.CertificateSigningRequestCondition) bool { return c.Type == outcome }) {
			return outcome
		}
	}
	return ""
}

// Decided returns a copy of a request with an outcome, to be sent to its approval subresource.
func Decided(csr *certificatesv1.CertificateSigningRequest, outcome certificatesv1.RequestConditionType, reason, message string) *certificatesv1.CertificateSigningRequest {
	csr = csr.DeepCopy()
	csr.Status.Conditions = append(csr.Status.Conditions, certificatesv1.CertificateSigningRequestCondition{
		Type: outcome, Status: corev1.ConditionTrue, Reason: reason, Message: message,
	})
	return csr
}

// FromCluster says whether a request was made with a cluster's certificate.
func FromCluster(csr *certificatesv1.CertificateSigningRequest) bool {
	return strings.HasPrefix(csr.Spec.Username, identityPrefix)
}

// ForAddOn says whether a request is for an addon's identity rather than its cluster's.
func ForAddOn(csr *certificatesv1.CertificateSigningRequest) bool {
	_, ok := csr.Labels[addonv1alpha1.AddonLabelKey]
	return ok
}

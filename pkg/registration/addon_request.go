package registration

import (
	"bytes"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/asn1"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	certutil "k8s.io/client-go/util/cert"
)

const (
	// SignedLifetime is the longest for which the hub signs an addon's certificate.
	SignedLifetime = 24 * time.Hour
	// backdate allows for a verifier whose clock is behind the hub's.
	backdate = 5 * time.Minute
)

// Match returns the certificate that a request asks for, if the cluster's own agent made it and it asks for nothing more.
func (a AddOn) Match(csr *certificatesv1.CertificateSigningRequest, due []Certificate) (Certificate, error) {
	agent, ok := strings.CutPrefix(csr.Spec.Username, Group(a.Cluster)+":")
	if !ok || strings.Contains(agent, ":") || !slices.Contains(csr.Spec.Groups, Group(a.Cluster)) {
		return Certificate{}, errors.New("it was not made by the cluster's agent")
	}
	i := slices.IndexFunc(due, func(c Certificate) bool { return c.SignerName == csr.Spec.SignerName })
	if i < 0 {
		return Certificate{}, errors.New("the admitted template has no registration with its signer")
	}
	request, err := parseClientRequest(csr)
	if err != nil {
		return Certificate{}, err
	}
	got, want := request.Subject, a.Subject(due[i].RegistrationConfig)
	switch {
	case got.CommonName != want.CommonName || !sameSet(got.Organization, want.Organization) ||
		!sameSet(got.OrganizationalUnit, want.OrganizationalUnit) || len(got.Names) != 1+len(got.Organization)+len(got.OrganizationalUnit):
		return Certificate{}, fmt.Errorf("its subject is not %s", want)
	case len(request.Extensions) > 0 && !a.onlyDNSName(request):
		return Certificate{}, fmt.Errorf("it holds extensions other than the alternative name %s", a.DNSName())
	}
	return due[i], nil
}

// onlyDNSName compares encodings, because the parser passes over the kinds of name that it does not know.
func (a AddOn) onlyDNSName(request *x509.CertificateRequest) bool {
	const dNSName = 2
	want, err := asn1.Marshal([]asn1.RawValue{{Class: asn1.ClassContextSpecific, Tag: dNSName, Bytes: []byte(a.DNSName())}})
	return err == nil && len(request.DNSNames) == 1 && len(request.Extensions) == 1 && bytes.Equal(request.Extensions[0].Value, want)
}

func sameSet(a, b []string) bool { return sets.New(a...).Equal(sets.New(b...)) }

// Sign issues a client certificate for a request that Match has passed. It outlives neither SignedLifetime, nor what
// the request asks for, nor the CA.
func Sign(csr *certificatesv1.CertificateSigningRequest, caPEM, caKeyPEM []byte, now time.Time) ([]byte, error) {
	ca, err := tls.X509KeyPair(caPEM, caKeyPEM)
	switch {
	case err != nil:
		// The parser's error could quote from the Secret.
		return nil, errors.New("tls.crt and tls.key are not a certificate and its key in PEM format")
	case !ca.Leaf.IsCA:
		return nil, errors.New("tls.crt is not the certificate of a CA")
	case !now.Before(ca.Leaf.NotAfter):
		return nil, fmt.Errorf("tls.crt expired at %s", ca.Leaf.NotAfter.Format(time.RFC3339))
	}
	request, err := parseClientRequest(csr)
	if err != nil {
		return nil, err
	}
	lifetime := min(SignedLifetime, ca.Leaf.NotAfter.Sub(now))
	if seconds := csr.Spec.ExpirationSeconds; seconds != nil {
		lifetime = min(lifetime, time.Duration(*seconds)*time.Second)
	}
	template := &x509.Certificate{
		Subject: request.Subject, DNSNames: request.DNSNames,
		NotBefore: now.Add(-backdate), NotAfter: now.Add(lifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
		BasicConstraintsValid: true,
	}
	if slices.Contains(csr.Spec.Usages, certificatesv1.UsageKeyEncipherment) {
		template.KeyUsage |= x509.KeyUsageKeyEncipherment
	}
	issued, err := x509.CreateCertificate(rand.Reader, template, ca.Leaf, request.PublicKey, ca.PrivateKey)
	if err != nil {
		return nil, err
	}
	return certutil.EncodeCertificates(&x509.Certificate{Raw: issued})
}

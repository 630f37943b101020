package webhook

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

const (
	secretName   = "wheelwright-webhook-ca"
	secretFormat = "v1"

	// An authority gets a successor four months before its end and stops signing two months before it. So the API server
	// has long trusted the successor when a replica first uses it, and still trusts a replica that is late.
	day          = 24 * time.Hour
	lifetime     = 365 * day
	succeedAhead = 120 * day
	retireAhead  = 60 * day
	clockSkew    = time.Hour
)

// authorities sign the replicas' serving certificates. The oldest comes first.
type authorities []tls.Certificate

func readAuthorities(secret *corev1.Secret) (authorities, error) {
	unreadable := fmt.Errorf("the Secret %s/%s is not in format %s: delete it to have a new one made, or run the version that wrote it",
		v1alpha1.SystemNamespace, secretName, secretFormat)
	if string(secret.Data["format"]) != secretFormat {
		return nil, unreadable
	}
	var all authorities
	for i := 0; secret.Data[entry(i)] != nil; i++ {
		authority, err := tls.X509KeyPair(secret.Data[entry(i)], secret.Data[entry(i)])
		if err != nil {
			return nil, unreadable
		}
		all = append(all, authority)
	}
	return all, nil
}

func entry(i int) string { return fmt.Sprintf("authority-%d.pem", i) }

func (all authorities) data() (map[string][]byte, error) {
	data := map[string][]byte{"format": []byte(secretFormat)}
	for i, authority := range all {
		key, err := keyutil.MarshalPrivateKeyToPEM(authority.PrivateKey)
		if err != nil {
			return nil, err
		}
		data[entry(i)] = append(all[i:i+1].bundle(), key...)
	}
	return data, nil
}

func (all authorities) bundle() []byte {
	var bundle []byte
	for _, authority := range all {
		bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: authority.Leaf.Raw})...)
	}
	return bundle
}

// renewed returns the authorities without those that have ended, and with a successor if one is due.
func (all authorities) renewed(now time.Time) (authorities, error) {
	all = slices.DeleteFunc(slices.Clone(all), func(a tls.Certificate) bool { return now.After(a.Leaf.NotAfter) })
	if all.firstValidAt(now.Add(succeedAhead)) != nil {
		return all, nil
	}
	successor, err := issue(nil, &x509.Certificate{
		Subject:   pkix.Name{CommonName: fmt.Sprint(secretName, "@", now.Unix())},
		NotBefore: now.Add(-clockSkew), NotAfter: now.Add(lifetime),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
	return append(all, successor), err
}

func (all authorities) firstValidAt(t time.Time) *tls.Certificate {
	for i := range all {
		if t.Before(all[i].Leaf.NotAfter) {
			return &all[i]
		}
	}
	return nil
}

// serving returns a new certificate for the hosts, from authorities that were renewed at that time.
func (all authorities) serving(hosts []string, now time.Time) (tls.Certificate, error) {
	signer := all.firstValidAt(now.Add(retireAhead))
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: serviceName},
		NotBefore: signer.Leaf.NotBefore, NotAfter: signer.Leaf.NotAfter,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return issue(signer, template)
}

// issue signs the template for a new key, with that very key if there is no signer.
func issue(signer *tls.Certificate, template *x509.Certificate) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	if signer == nil {
		signer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

package registration

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	certificatesv1 "k8s.io/api/certificates/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
)

var (
	metrics    = AddOn{Cluster: "edge", Name: "metrics"}
	metricsDue = metrics.Certificates([]addonv1alpha1.RegistrationSpec{{Type: addonv1alpha1.RegistrationTypeKubeClient}})
)

// got is for calls that fail only if the test itself is wrong.
func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type requestEdit = func(*certificatesv1.CertificateSigningRequestSpec, *x509.CertificateRequest)

// klusterletRequest is the request that a klusterlet makes for metricsDue, after an edit.
func klusterletRequest(edit requestEdit) *certificatesv1.CertificateSigningRequest {
	const prefix = "system:open-cluster-management:"
	spec := certificatesv1.CertificateSigningRequestSpec{
		Username: prefix + "edge:agent", Groups: []string{prefix + "edge"}, SignerName: KubeClientSigner, Usages: sets.List(clientUsages),
	}
	request := &x509.CertificateRequest{DNSNames: []string{"metrics.addon.open-cluster-management.io"}, Subject: pkix.Name{
		CommonName:   prefix + "cluster:edge:addon:metrics:agent:metrics-agent",
		Organization: []string{prefix + "addon:metrics", prefix + "cluster:edge:addon:metrics"},
	}}
	if edit != nil {
		edit(&spec, request)
	}
	spec.Request = got(certutil.MakeCSRFromTemplate(got(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), request))
	return &certificatesv1.CertificateSigningRequest{Spec: spec}
}

func TestAnAddonsRequestMatchesOnlyWhenItAsksForWhatIsDue(t *testing.T) {
	type (
		spec    = certificatesv1.CertificateSigningRequestSpec
		request = x509.CertificateRequest
	)
	for name, test := range map[string]struct {
		edit    requestEdit
		refused string
	}{
		"a klusterlet's":          {},
		"no alternative name":     {edit: func(_ *spec, r *request) { r.DNSNames = nil }},
		"a similar cluster":       {func(s *spec, _ *request) { s.Username = Group("edge2") + ":agent" }, "not made by"},
		"the name without group":  {func(s *spec, _ *request) { s.Groups = nil }, "not made by"},
		"another signer":          {func(s *spec, _ *request) { s.SignerName = "example.com/other" }, "its signer"},
		"for a server":            {func(s *spec, _ *request) { s.Usages = append(s.Usages, certificatesv1.UsageServerAuth) }, "usages"},
		"the token identity":      {func(_ *spec, r *request) { r.Subject.CommonName = metrics.TokenUser() }, "subject"},
		"one more group":          {func(_ *spec, r *request) { r.Subject.Organization = append(r.Subject.Organization, "admins") }, "subject"},
		"a unit":                  {func(_ *spec, r *request) { r.Subject.OrganizationalUnit = []string{"ops"} }, "subject"},
		"another attribute":       {func(_ *spec, r *request) { r.Subject.Country = []string{"NL"} }, "subject"},
		"another DNS name":        {func(_ *spec, r *request) { r.DNSNames = []string{"example.com"} }, "extensions"},
		"an address besides that": {func(_ *spec, r *request) { r.IPAddresses = []net.IP{net.IPv6loopback} }, "extensions"},
		"another extension": {func(_ *spec, r *request) {
			r.ExtraExtensions = []pkix.Extension{{Id: asn1.ObjectIdentifier{1, 2, 3}, Value: asn1.NullBytes}}
		}, "extensions"},
	} {
		_, err := metrics.Match(klusterletRequest(test.edit), metricsDue)
		if (err == nil) != (test.refused == "") || err != nil && !strings.Contains(err.Error(), test.refused) {
			t.Errorf("%s: got %v, want %q", name, err, test.refused)
		}
	}
}

func TestSigningTakesAnyKindOfKeyAndBoundsTheLifetime(t *testing.T) {
	now := time.Now().Truncate(time.Second)
	ec, rs := got(ecdsa.GenerateKey(elliptic.P384(), rand.Reader)), got(rsa.GenerateKey(rand.Reader, 2048))
	ecPEM, rsPEM := got(keyutil.MarshalPrivateKeyToPEM(ec)), got(keyutil.MarshalPrivateKeyToPEM(rs))
	pkcs8 := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: got(x509.MarshalPKCS8PrivateKey(rs))})
	const year = 365 * 24 * time.Hour
	for name, test := range map[string]struct {
		key          crypto.Signer
		keyPEM       []byte
		caLeft, want time.Duration
		asked        int32
		notCA        bool
		refused      string
	}{
		"ECDSA":               {key: ec, keyPEM: ecPEM, caLeft: year, want: 24 * time.Hour},
		"RSA, asked for less": {key: rs, keyPEM: rsPEM, caLeft: year, asked: 600, want: 10 * time.Minute},
		"PKCS#8, for more":    {key: rs, keyPEM: pkcs8, caLeft: year, asked: 1 << 30, want: 24 * time.Hour},
		"a CA near its end":   {key: ec, keyPEM: ecPEM, caLeft: time.Hour, want: time.Hour},
		"an expired CA":       {key: ec, keyPEM: ecPEM, caLeft: -time.Hour, refused: "expired"},
		"no CA":               {key: ec, keyPEM: ecPEM, caLeft: year, notCA: true, refused: "not the certificate of a CA"},
		"another's key":       {key: ec, keyPEM: rsPEM, caLeft: year, refused: "not a certificate and its key"},
	} {
		template := &x509.Certificate{Subject: pkix.Name{CommonName: "ca"}, NotAfter: now.Add(test.caLeft), IsCA: !test.notCA, BasicConstraintsValid: true}
		ca := got(x509.ParseCertificate(got(x509.CreateCertificate(rand.Reader, template, template, test.key.Public(), test.key))))
		csr := klusterletRequest(nil)
		if test.asked != 0 {
			csr.Spec.ExpirationSeconds = &test.asked
		}
		issued, err := Sign(csr, got(certutil.EncodeCertificates(ca)), test.keyPEM, now)
		if err != nil || test.refused != "" {
			if err == nil || test.refused == "" || !strings.Contains(err.Error(), test.refused) {
				t.Errorf("%s: got %v, want %q", name, err, test.refused)
			}
			continue
		}
		leaf := got(certutil.ParseCertsPEM(issued))[0]
		if err := leaf.CheckSignatureFrom(ca); err != nil || leaf.IsCA || leaf.NotAfter.Sub(now) != test.want ||
			!cmp.Equal(leaf.ExtKeyUsage, []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}) {
			t.Errorf("%s: lasts %s, want %s; CA %t, usages %v, signature %v", name, leaf.NotAfter.Sub(now), test.want, leaf.IsCA, leaf.ExtKeyUsage, err)
		}
	}
}

func TestBindingsInASharedNamespaceNeverCollideAndBindOneClustersAddon(t *testing.T) {
	client := &addonv1alpha1.KubeClientRegistrationConfig{}
	for _, role := range []rbacv1.RoleRef{{Kind: "Role", Name: "a"}, {Kind: "Role", Name: "b"}, {Kind: "ClusterRole", Name: "a"}, {Kind: "Role", Name: "a"}} {
		client.HubPermissions = append(client.HubPermissions, addonv1alpha1.HubPermissionConfig{
			Type: addonv1alpha1.HubPermissionsBindingSingleNamespace, SingleNamespace: &addonv1alpha1.SingleNamespaceBindingConfig{Namespace: "shared", RoleRef: role},
		})
	}
	names, count := sets.New[string](), 0
	for _, id := range []AddOn{{"a-b", "c"}, {"a", "b-c"}, {"a", "c"}} {
		for _, binding := range id.Bindings([]addonv1alpha1.RegistrationSpec{{Type: addonv1alpha1.RegistrationTypeKubeClient, KubeClient: client}}, false) {
			names.Insert(binding.Name)
			count++
			want := []rbacv1.Subject{group("system:open-cluster-management:cluster:" + id.Cluster + ":addon:" + id.Name)}
			if diff := cmp.Diff(want, binding.Subjects); diff != "" {
				t.Errorf("%s (-want +got):\n%s", binding.Name, diff)
			}
		}
	}
	if count != 9 || names.Len() != 9 {
		t.Errorf("got %d bindings named %v, want three for each of three addons", count, sets.List(names))
	}
}

func TestALeaseIsJudgedByWhenItWasSeenRenewed(t *testing.T) {
	const alive, stopped = metav1.ConditionTrue, metav1.ConditionFalse
	// All times are minutes on the observer's clock.
	type look struct {
		at, renewTime int
		want          metav1.ConditionStatus
	}
	wasStopped := metav1.Condition{Type: "Available", Status: stopped, Reason: addonv1alpha1.AddonAvailableReasonLeaseUpdateStopped}
	for name, test := range map[string]struct {
		last  metav1.Condition
		looks []look
	}{
		"it stops and comes back":             {looks: []look{{0, 0, alive}, {4, 0, alive}, {5, 0, stopped}, {6, 6, alive}}},
		"its clock is behind":                 {looks: []look{{0, -60, stopped}, {1, -59, alive}, {5, -59, alive}, {6, -59, stopped}}},
		"its clock is ahead":                  {looks: []look{{0, 60, alive}, {5, 60, stopped}}},
		"a restart does not fail it":          {metav1.Condition{Type: "Available", Status: alive}, []look{{0, -60, alive}, {5, -60, stopped}}},
		"a restart does not bring it to life": {wasStopped, []look{{0, 60, stopped}, {1, 61, alive}}},
	} {
		var pulse Pulse
		start := time.Now()
		addon := &addonv1alpha1.ManagedClusterAddOn{Status: addonv1alpha1.ManagedClusterAddOnStatus{Conditions: []metav1.Condition{test.last}}}
		for _, l := range test.looks {
			lease := &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{RenewTime: &metav1.MicroTime{Time: start.Add(time.Duration(l.renewTime) * time.Minute)}}}
			if verdict, holdsFor := pulse.Judge(addon, lease, start.Add(time.Duration(l.at)*time.Minute)); verdict.Status != l.want || (holdsFor > 0) != (l.want == alive) {
				t.Errorf("%s: at minute %d it is %s for %s, want %s", name, l.at, verdict.Status, holdsFor, l.want)
			}
		}
	}
}

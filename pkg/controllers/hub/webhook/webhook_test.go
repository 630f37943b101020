package webhook

import (
	"crypto/x509"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

func TestAReplicaAndAnAPIServerThatAreAMonthApartAgreeThroughEveryRotation(t *testing.T) {
	const host = "hub.example"
	secret := &corev1.Secret{Data: map[string][]byte{"format": []byte(secretFormat)}}
	var earlier authorities
	var earlierLeaf *x509.Certificate
	seen := map[string]bool{}
	for month := range 40 {
		now := time.Date(2030, time.January, 1+30*month, 0, 0, 0, 0, time.UTC)
		stored, err := readAuthorities(secret)
		check(t, err)
		all, err := stored.renewed(now)
		check(t, err)
		secret.Data, err = all.data()
		check(t, err)
		serving, err := all.serving([]string{"192.0.2.1", host}, now)
		check(t, err)
		verify := func(what string, leaf *x509.Certificate, trusted authorities) {
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM(trusted.bundle())
			if _, err := leaf.Verify(x509.VerifyOptions{DNSName: host, Roots: roots, CurrentTime: now}); err != nil {
				t.Errorf("month %d, %s: %v", month, what, err)
			}
		}
		verify("both are current", serving.Leaf, all)
		if month > 0 {
			verify("the API server is late", serving.Leaf, earlier)
			verify("the replica is late", earlierLeaf, all)
		}
		if len(all) > 2 {
			t.Errorf("month %d has %d authorities", month, len(all))
		}
		earlier, earlierLeaf, seen[serving.Leaf.Issuer.CommonName] = all, serving.Leaf, true
	}
	if len(seen) < 4 {
		t.Errorf("only %d authorities signed in 40 months", len(seen))
	}
}

func TestASecretInAnotherFormatIsNotReplaced(t *testing.T) {
	for _, data := range []map[string][]byte{{"format": []byte("v2")}, {"format": []byte("v1"), entry(0): []byte("damaged")}} {
		if _, err := readAuthorities(&corev1.Secret{Data: data}); err == nil || !strings.Contains(err.Error(), "not in format v1") {
			t.Errorf("%s: got %v", data, err)
		}
	}
}

func TestTheFlagsSayHowTheHubIsCalledBack(t *testing.T) {
	const external = " wheelwright-hub-external.wheelwright-system.svc"
	for _, test := range []struct {
		url, listen string
		inCluster   bool
		want        string
	}{
		{"", ":8080", true, "wheelwright-hub.wheelwright-system.svc, wheelwright-hub:443 to 8080."},
		{"https://hub.example:8443/", ":8080", true, "hub.example" + external + ", wheelwright-hub-external:8443 to hub.example"},
		{"https://Hub.Example", ":8080", false, "Hub.Example" + external + ", wheelwright-hub-external:443 to hub.example"},
		{"https://192.0.2.1:1", ":8080", false, "192.0.2.1" + external + ", wheelwright-hub-external:1 to 192.0.2.1"},
		{"https://hub.example:65536", ":8080", false, "--advertise-url must be at a port"},
		{"https://[::1]:8443", ":8080", false, "::1" + external + "."},
		{"", ":8080", false, "nowhere"},
		{"", "", true, "nowhere"},
		{"https://hub.example", "", false, "--advertise-url needs --listen"},
		{"http://hub.example", ":8080", false, "--advertise-url must be"},
		{"https://hub.example/path", ":8080", false, "--advertise-url must be"},
		{"hub.example:8443", ":8080", false, "--advertise-url must be"},
	} {
		got := "nowhere"
		if address, err := NewAddress(test.url, test.listen, test.inCluster); err != nil {
			got = err.Error()
		} else if address != nil {
			got = strings.Join(address.hosts(), " ")
			if service := address.Service(); service != nil {
				port := service.Spec.Ports[0]
				got += fmt.Sprintf(", %s:%d to %s%s", *service.Name, *port.Port, ptr.Deref(service.Spec.ExternalName, ""), port.TargetPort)
			}
			got += "."
		}
		if !strings.HasPrefix(got, test.want) {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

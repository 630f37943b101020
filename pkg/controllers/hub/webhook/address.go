package webhook

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

const (
	serviceName = "wheelwright-hub"
	servicePort = 443
	// externalService stands for a URL, which an APIService cannot name.
	externalService = serviceName + "-external"
	convertPath     = "/convert"
)

// Address is how the API server reaches the hub: by a URL, or else by the hub's Service.
type Address struct {
	url *url.URL
	// port is the URL's, or else the one that the hub listens on.
	port int32
}

// NewAddress reads the hub's flags. It returns nil for a hub that cannot be called back.
func NewAddress(advertiseURL, listen string, inCluster bool) (*Address, error) {
	switch {
	case advertiseURL == "" && inCluster && listen != "":
		_, port, _ := net.SplitHostPort(listen)
		// Listening reports an address that is wrong.
		number, _ := strconv.ParseUint(port, 10, 16)
		return &Address{port: int32(number)}, nil
	case advertiseURL == "":
		return nil, nil
	case listen == "":
		return nil, errors.New("--advertise-url needs --listen")
	}
	u, err := url.Parse(advertiseURL)
	if err != nil || u.Scheme != "https" || u.Hostname() == "" || u.User != nil || (u.Path != "" && u.Path != "/") || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("--advertise-url must be https://HOST or https://HOST:PORT")
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), strconv.Itoa(servicePort)), 10, 16)
	if err != nil || port == 0 {
		return nil, errors.New("--advertise-url must be at a port from 1 to 65535")
	}
	return &Address{url: u, port: int32(port)}, nil
}

// hosts are the names that the API server expects of the certificate. For an aggregated API it is the Service's, wherever that leads.
func (a *Address) hosts() []string {
	inCluster := func(service string) string { return fmt.Sprintf("%s.%s.svc", service, v1alpha1.SystemNamespace) }
	if a.url != nil {
		return []string{a.url.Hostname(), inCluster(externalService)}
	}
	return []string{inCluster(serviceName)}
}

// Service returns the Service that leads to the address, with one port. It is nil if there is no address, or if an
// ExternalName cannot hold its host: that takes a DNS name or an IPv4 address.
func (a *Address) Service() *corev1apply.ServiceApplyConfiguration {
	if a == nil {
		return nil
	}
	port := corev1apply.ServicePort().WithName("https")
	if a.url == nil {
		return corev1apply.Service(serviceName, v1alpha1.SystemNamespace).WithSpec(corev1apply.ServiceSpec().WithType(corev1.ServiceTypeClusterIP).
			WithSelector(map[string]string{"app.kubernetes.io/name": serviceName}).WithPorts(port.WithPort(servicePort).WithTargetPort(intstr.FromInt32(a.port))))
	}
	host := strings.ToLower(a.url.Hostname())
	if len(validation.IsDNS1123Subdomain(strings.TrimSuffix(host, "."))) > 0 {
		return nil
	}
	return corev1apply.Service(externalService, v1alpha1.SystemNamespace).WithSpec(corev1apply.ServiceSpec().WithType(corev1.ServiceTypeExternalName).
		WithExternalName(host).WithPorts(port.WithPort(a.port)))
}

func (a *Address) conversion(caBundle []byte) *apiextensionsv1.CustomResourceConversion {
	client := &apiextensionsv1.WebhookClientConfig{CABundle: caBundle}
	if a.url != nil {
		client.URL = new("https://" + a.url.Host + convertPath)
	} else {
		client.Service = &apiextensionsv1.ServiceReference{
			Namespace: v1alpha1.SystemNamespace, Name: serviceName, Port: new(int32(servicePort)), Path: new(convertPath),
		}
	}
	return &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook:  &apiextensionsv1.WebhookConversion{ClientConfig: client, ConversionReviewVersions: []string{"v1"}},
	}
}

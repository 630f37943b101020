package webhook

import (
	"errors"
	"fmt"
	"net/url"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

const (
	serviceName = "wheelwright-hub"
	servicePort = 443
	convertPath = "/convert"
)

// Address is how the API server reaches the hub: by a URL, or else by the hub's Service.
type Address struct{ url *url.URL }

// NewAddress reads the hub's flags. It returns nil for a hub that cannot be called back.
func NewAddress(advertiseURL, listen string, inCluster bool) (*Address, error) {
	switch {
	case advertiseURL == "" && inCluster && listen != "":
		return &Address{}, nil
	case advertiseURL == "":
		return nil, nil
	case listen == "":
		return nil, errors.New("--advertise-url needs --listen")
	}
	u, err := url.Parse(advertiseURL)
	if err != nil || u.Scheme != "https" || u.Hostname() == "" || u.User != nil || (u.Path != "" && u.Path != "/") || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("--advertise-url must be https://HOST or https://HOST:PORT")
	}
	return &Address{url: u}, nil
}

func (a *Address) host() string {
	if a.url != nil {
		return a.url.Hostname()
	}
	return fmt.Sprintf("%s.%s.svc", serviceName, v1alpha1.SystemNamespace)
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

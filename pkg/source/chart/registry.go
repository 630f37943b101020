package chart

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

const maxManifestBytes = 1 << 20

// chartLayers are the media types that Helm has given a chart's layer.
var chartLayers = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

func (a *access) fromRegistry(ctx context.Context, address *url.URL, source v1alpha1.ChartSource) (archive []byte, manifestDigest string, err error) {
	repository, err := remote.NewRepository(address.Host + strings.TrimSuffix(address.Path, "/"))
	if err != nil || repository.Reference.Reference != "" {
		return nil, "", failf(ReasonInvalid, "the url must be oci://REGISTRY/PATH/CHART, in lower case and with no tag")
	}
	repository.PlainHTTP = a.plainHTTP
	client := *a.client
	if !a.plainHTTP {
		client.Transport = httpsOnly{client.Transport}
	}
	repository.Client = &auth.Client{
		Client: &client, Cache: auth.NewCache(),
		Credential: auth.StaticCredential(repository.Reference.Registry, auth.Credential{Username: a.username, Password: a.password}),
	}
	// A tag cannot have a plus, so Helm pushes it as an underscore.
	archive, manifestDigest, err = pull(ctx, repository, strings.ReplaceAll(source.Version, "+", "_"))
	response, refused := errors.AsType[*errcode.ErrorResponse](err)
	switch {
	case refused:
		err = refusal(response.StatusCode)
	case errors.Is(err, errdef.ErrNotFound):
		err = refusal(http.StatusNotFound)
	case errors.Is(err, auth.ErrBasicCredentialNotFound):
		err = refusal(http.StatusUnauthorized)
	case errors.Is(err, content.ErrMismatchedDigest):
		err = errMismatch
	}
	return archive, manifestDigest, err
}

func pull(ctx context.Context, repository *remote.Repository, tag string) (archive []byte, manifestDigest string, err error) {
	descriptor, body, err := repository.FetchReference(ctx, tag)
	if err != nil {
		return nil, "", err
	}
	defer body.Close()
	if descriptor.Size > maxManifestBytes {
		return nil, "", failf(ReasonInvalid, "the manifest is over the limit of %d MiB", maxManifestBytes>>20)
	}
	text, err := content.ReadAll(body, descriptor)
	if err != nil {
		return nil, "", err
	}
	var manifest ocispec.Manifest
	err = json.Unmarshal(text, &manifest)
	i := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool { return slices.Contains(chartLayers, layer.MediaType) })
	switch {
	case err != nil || i < 0 || manifest.Layers[i].Digest.Validate() != nil:
		return nil, "", failf(ReasonInvalid, "what the registry has there is no Helm chart")
	case manifest.Layers[i].Size > v1alpha1.MaxChartBytes:
		return nil, "", errTooLarge
	}
	archive, err = content.FetchAll(ctx, repository.Blobs(), manifest.Layers[i])
	return archive, descriptor.Digest.String(), err
}

// httpsOnly keeps the password from a token service that a registry names by a plain HTTP address.
type httpsOnly struct{ http.RoundTripper }

func (h httpsOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" {
		return nil, failf(ReasonCredentials, "the registry refers to a plain HTTP address: to allow that, set basicHTTP in the Secret")
	}
	return h.RoundTripper.RoundTrip(request)
}

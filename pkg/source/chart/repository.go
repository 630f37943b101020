package chart

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/source/remote"
)

var errMismatch = failf(ReasonInvalid, "the archive does not have the digest that its source lists")

func (a *access) fromRepository(ctx context.Context, address *url.URL, source v1alpha1.ChartSource) (archive []byte, _ string, err error) {
	if address.Scheme == "http" && a.username != "" && !a.plainHTTP {
		return nil, "", failf(ReasonCredentials, "the password would go over plain HTTP: use https, or set basicHTTP in the Secret")
	}
	indexURL := address.JoinPath("index.yaml")
	index, err := a.get(ctx, indexURL, address)
	if err != nil {
		return nil, "", err
	}
	defer index.Close()
	listed, err := findVersion(index, source.Name, source.Version)
	if err != nil {
		return nil, "", err
	}
	archiveURL, err := indexURL.Parse(listed.URLs[0])
	switch {
	case err != nil || archiveURL.Scheme != "https" && archiveURL.Scheme != "http" && archiveURL.Scheme != "oci":
		return nil, "", failf(ReasonInvalid, "the index gives the chart no address that the hub can fetch")
	case archiveURL.Scheme == "oci":
		return nil, "", failf(ReasonNotFound, "the index says that the chart is in a registry: use its oci:// address as the url")
	case archiveURL.Scheme == "http" && address.Scheme == "https" && listed.Digest == "":
		return nil, "", failf(ReasonInvalid, "the index gives the chart a plain HTTP address and no digest")
	}
	body, err := a.get(ctx, archiveURL, address)
	if err != nil {
		return nil, "", err
	}
	defer body.Close()
	switch archive, err = io.ReadAll(io.LimitReader(body, v1alpha1.MaxChartBytes+1)); {
	case err != nil:
		return nil, "", err
	case len(archive) > v1alpha1.MaxChartBytes:
		return nil, "", errTooLarge
	case listed.Digest != "" && !strings.EqualFold("sha256:"+strings.TrimPrefix(listed.Digest, "sha256:"), digestOf(archive)):
		return nil, "", errMismatch
	}
	return archive, "", nil
}

// get sends the credentials to the repository's own origin alone: an index may point anywhere.
func (a *access) get(ctx context.Context, address, repository *url.URL) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	// Some servers label an archive as gzip-encoded, and net/http would then unpack it.
	if !strings.HasSuffix(address.Path, "index.yaml") {
		request.Header.Set("Accept-Encoding", "identity")
	}
	if a.username != "" && remote.SameOrigin(address, repository) {
		request.SetBasicAuth(a.username, a.password)
	}
	response, err := a.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, refusal(response.StatusCode)
	}
	return response.Body, nil
}

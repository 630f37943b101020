package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/source/remote"
)

// httpSession speaks Git's smart protocol over HTTP.
type httpSession struct {
	client *http.Client
	// origin is the only one that gets the credential. base is where its redirects have led.
	origin, base   *url.URL
	user, password string
	body           io.Closer
}

func (c *Client) newHTTPSession(ctx context.Context, r Remote) (*httpSession, error) {
	// The readers of the answers have limits that are lower and say more.
	client, err := remote.NewClient(remote.Options{CABundle: r.CABundle, MaxBytes: 2 * MaxPackBytes})
	if err != nil {
		return nil, err
	}
	base := r.url
	base.User = nil
	s := &httpSession{client: client, origin: &base, base: &base, body: http.NoBody}
	if r.isApp() {
		s.user = appUser
		if s.password, err = c.appToken(ctx, client, r); err != nil {
			s.close()
			return nil, err
		}
	} else if r.Secret != nil {
		// With a token, most hosts take any user.
		s.user, s.password = cmp.Or(r.value(corev1.BasicAuthUsernameKey), r.url.User.Username(), "git"), r.value(corev1.BasicAuthPasswordKey)
	}
	guard := client.CheckRedirect
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		// Hosts redirect to the same name with ".git", which a pattern need not spell out.
		to := repositoryOf(next.URL).String()
		if err := c.allowed.Check(to); err != nil && to != base.String()+".git" {
			return fmt.Errorf("the server redirects: %w", err)
		}
		return guard(next, via)
	}
	return s, nil
}

func repositoryOf(request *url.URL) *url.URL {
	return &url.URL{Scheme: request.Scheme, Host: request.Host, Path: strings.TrimSuffix(request.Path, "/info/refs")}
}

func (s *httpSession) advertisement(ctx context.Context) (io.Reader, error) {
	return s.do(ctx, http.MethodGet, s.base.JoinPath("info", "refs").String()+"?service="+uploadPack, nil)
}

func (s *httpSession) send(ctx context.Context, request []byte) (io.Reader, error) {
	return s.do(ctx, http.MethodPost, s.base.JoinPath(uploadPack).String(), request)
}

func (s *httpSession) do(ctx context.Context, method, address string, body []byte) (io.Reader, error) {
	_ = s.body.Close()
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	// Some hosts serve the smart protocol only to an agent that begins like this.
	request.Header.Set("User-Agent", "git/wheelwright")
	if body != nil {
		request.Header.Set("Content-Type", "application/x-"+uploadPack+"-request")
		request.Header.Set("Accept", "application/x-"+uploadPack+"-result")
	}
	if s.user != "" && remote.SameOrigin(s.origin, request.URL) {
		request.SetBasicAuth(s.user, s.password)
	}
	response, err := s.client.Do(request) //nolint:bodyclose // The session closes it.
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err
	} else if err != nil {
		return nil, err
	}
	s.body, s.base = response.Body, repositoryOf(response.Request.URL)
	switch code := response.StatusCode; {
	case code == http.StatusOK:
		return response.Body, nil
	case !remote.SameOrigin(s.origin, s.base):
		return nil, fmt.Errorf("the server redirects to %s, which gets no credential and answers %s: give the repository's new URL", s.base.Host, statusOf(response))
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return nil, fmt.Errorf("%w (%s): check clientSecretName and its Secret", ErrRefused, statusOf(response))
	case code == http.StatusNotFound:
		return nil, errors.New("the server has no such repository, or hides it from this credential")
	default:
		return nil, fmt.Errorf("the server answers %s", statusOf(response))
	}
}

// statusOf has none of the server's own words, which may repeat a credential.
func statusOf(response *http.Response) string {
	return fmt.Sprint(response.StatusCode, " ", http.StatusText(response.StatusCode))
}

func (s *httpSession) close() {
	_ = s.body.Close()
	s.client.CloseIdleConnections()
}

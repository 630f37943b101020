package chart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/test/charttest"
)

func outcome(chart *Chart, err error) string {
	if failure, failed := errors.AsType[*Failure](err); failed {
		return failure.Reason + ": " + failure.Message
	}
	return fmt.Sprint(chart.Name, " ", chart.Version, " ", chart.Digest)
}

func TestFetchGivesTheChartOrSaysWhyNot(t *testing.T) {
	server, archive := charttest.Start(t), charttest.Pack(t, "web", "1.0.0+b1", nil)
	server.Push("web", "1.0.0+b1", archive)
	server.Push("web", "2.0.0", []byte("no archive"))
	server.Push("web", "3.0.0", make([]byte, v1alpha1.MaxChartBytes+1))
	good, fetched := server.Credentials(charttest.Password), "web 1.0.0+b1 "+charttest.Digest(archive)
	for _, sourceOf := range []func(name, version string) v1alpha1.ChartSource{server.InRegistry, server.InRepository} {
		for name, test := range map[string]struct {
			version, digest, allowed string
			secret                   map[string][]byte
			down                     bool
			want                     string
		}{
			"all is well":                  {secret: good, digest: charttest.Digest(archive), want: fetched},
			"a password saved by Notepad":  {secret: server.Credentials("\ufeff" + charttest.Password + "\r\n"), want: fetched},
			"a wrong password":             {secret: server.Credentials("not-the-password"), want: ReasonUnauthorized},
			"no password":                  {secret: map[string][]byte{"insecureSkipVerify": []byte("true")}, want: ReasonUnauthorized},
			"an unknown authority":         {want: "put its authority under cacerts"},
			"a Secret of another format":   {secret: map[string][]byte{"token": []byte("x")}, want: "none of the keys"},
			"no such version":              {secret: good, version: "9.0.0", want: ReasonNotFound},
			"another digest":               {secret: good, digest: charttest.Digest(nil), want: "the archive's digest is " + charttest.Digest(archive)},
			"no chart":                     {secret: good, version: "2.0.0", want: ReasonInvalid},
			"too large":                    {secret: good, version: "3.0.0", want: "over the limit of 16 MiB"},
			"a server that is down":        {secret: good, down: true, want: ReasonUnreachable},
			"a pattern that matches a bit": {secret: good, allowed: `(oci|https)://127\.0\.0\.1`, want: ReasonNotAllowed},
		} {
			source, fetcher := sourceOf("web", cmp.Or(test.version, "1.0.0+b1")), &Fetcher{}
			if source.Digest = test.digest; test.allowed != "" && fetcher.Allowed.Set(test.allowed) != nil {
				t.Fatal(name)
			}
			server.Down.Store(test.down)
			if got := outcome(fetcher.Fetch(t.Context(), source, test.secret)); !strings.Contains(got, test.want) || strings.Contains(got, "not-the-password") {
				t.Errorf("%s, from %s: got %s, want %s", name, source.URL, got, test.want)
			}
		}
	}
}

func TestAnIndexSendsNoPasswordElsewhere(t *testing.T) {
	archive := charttest.Pack(t, "web", "1.0.0", nil)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the password went to another server")
		}
		_, _ = w.Write(archive)
	}))
	defer elsewhere.Close()
	repository := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, "entries: {web: [{version: v1.0.0, urls: [%[1]q]}, {version: 2.0.0, urls: [%[1]q], digest: beef}]}", elsewhere.URL+"/web.tgz")
	}))
	defer repository.Close()
	for want, test := range map[string]struct{ version, plain string }{
		"web 1.0.0": {"1.0.0", "true"}, "the digest that its source lists": {"2.0.0", "true"}, "over plain HTTP": {"1.0.0", ""},
	} {
		secret := map[string][]byte{"username": []byte("u"), "password": []byte("p"), "basicHTTP": []byte(test.plain)}
		if got := outcome(new(Fetcher).Fetch(t.Context(), v1alpha1.ChartSource{URL: repository.URL, Name: "web", Version: test.version}, secret)); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAHostThatHangsHoldsUpNoOther(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	arrived := make(chan struct{}, 2*fetchesPerHost)
	hanging := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		arrived <- struct{}{}
		<-ctx.Done()
	}))
	defer hanging.Close()
	defer cancel()
	fetcher := &Fetcher{}
	for range 2 * fetchesPerHost {
		go func() {
			_, _ = fetcher.Fetch(ctx, v1alpha1.ChartSource{URL: hanging.URL, Name: "web", Version: "1.0.0"}, nil)
		}()
	}
	for range fetchesPerHost {
		<-arrived
	}
	server := charttest.Start(t)
	server.Push("web", "1.0.0", charttest.Pack(t, "web", "1.0.0", nil))
	if _, err := fetcher.Fetch(ctx, server.InRegistry("web", "1.0.0"), server.Credentials(charttest.Password)); err != nil || len(arrived) > 0 {
		t.Errorf("%v, with %d more requests to the host that hangs", err, len(arrived))
	}
}

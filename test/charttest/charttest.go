// Package charttest serves Helm charts on loopback, from an OCI registry and a chart repository, with TLS and a password.
package charttest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/registry"
	"sigs.k8s.io/yaml"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/helm"
)

// What a Server asks for.
const (
	Username = "reader"
	Password = "chart-server-password"
	token    = "chart-server-token"
)

// Pack makes the archive of a chart with these files besides its Chart.yaml.
func Pack(t testing.TB, name, version string, files map[string]string) []byte {
	t.Helper()
	dir := fstest.MapFS{name + "/Chart.yaml": {Data: fmt.Appendf(nil, "apiVersion: v2\nname: %s\nversion: %s\n", name, version)}}
	for path, text := range files {
		dir[name+"/"+path] = &fstest.MapFile{Data: []byte(text)}
	}
	archive, err := helm.Pack(dir, name)
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

// Digest is as an AddOnChart's status has it.
func Digest(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

// Server has each chart in its registry and in its repository.
type Server struct {
	*httptest.Server
	// Down makes it answer 503, and Requests counts all that it is sent.
	Down     atomic.Bool
	Requests atomic.Int64

	t        testing.TB
	registry http.Handler
	mu       sync.Mutex
	// archives are by name and version.
	archives map[[2]string][]byte
}

// Start runs a server until the test ends.
func Start(t testing.TB) *Server {
	quiet := log.New(io.Discard, "", 0)
	s := &Server{t: t, registry: registry.New(registry.Logger(quiet)), archives: map[[2]string][]byte{}}
	s.Server = httptest.NewUnstartedServer(s)
	s.Config.ErrorLog = quiet
	s.StartTLS()
	t.Cleanup(s.Close)
	return s
}

// InRegistry is the source of a chart in the registry.
func (s *Server) InRegistry(name, version string) v1alpha1.ChartSource {
	return v1alpha1.ChartSource{URL: "oci://" + s.Listener.Addr().String() + "/charts/" + name, Version: version}
}

// InRepository is the source of a chart in the repository.
func (s *Server) InRepository(name, version string) v1alpha1.ChartSource {
	return v1alpha1.ChartSource{URL: s.URL + "/charts", Name: name, Version: version}
}

// Credentials are the data of a Secret for the server.
func (s *Server) Credentials(password string) map[string][]byte {
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
	return map[string][]byte{"username": []byte(Username), "password": []byte(password), "cacerts": authority}
}

// Push adds a version, or moves it to another archive.
func (s *Server) Push(name, version string, archive []byte) {
	s.t.Helper()
	send := func(method, path string, body []byte) {
		request, response := httptest.NewRequest(method, "/v2/charts/"+name+path, bytes.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
		if s.registry.ServeHTTP(response, request); response.Code != http.StatusCreated {
			s.t.Fatalf("pushing %s: %d %s", path, response.Code, response.Body)
		}
	}
	blob := func(mediaType string, content []byte) string {
		send(http.MethodPost, "/blobs/uploads/?digest="+Digest(content), content)
		return fmt.Sprintf(`{"mediaType":"application/vnd.cncf.helm.%s","digest":%q,"size":%d}`, mediaType, Digest(content), len(content))
	}
	manifest := fmt.Sprintf(`{"schemaVersion":2,"config":%s,"layers":[%s]}`, blob("config.v1+json", []byte("{}")), blob("chart.content.v1.tar+gzip", archive))
	send(http.MethodPut, "/manifests/"+strings.ReplaceAll(version, "+", "_"), []byte(manifest))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.archives[[2]string{name, version}] = archive
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.Requests.Add(1)
	username, password, _ := r.BasicAuth()
	switch inRegistry := strings.HasPrefix(r.URL.Path, "/v2/"); {
	case s.Down.Load():
		w.WriteHeader(http.StatusServiceUnavailable)
	case inRegistry && r.Header.Get("Authorization") == "Bearer "+token:
		s.registry.ServeHTTP(w, r)
	case inRegistry:
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="%s/token",service="charts"`, s.URL))
		w.WriteHeader(http.StatusUnauthorized)
	case username != Username || password != Password:
		// As some servers do.
		http.Error(w, fmt.Sprintf(`{"errors":[{"code":"UNAUTHORIZED","message":"%s is wrong"}]}`, password), http.StatusUnauthorized)
	case r.URL.Path == "/token":
		_ = json.NewEncoder(w).Encode(map[string]string{"token": token})
	default:
		s.serveRepository(w, r)
	}
}

func (s *Server) serveRepository(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entries := map[string][]map[string]any{}
	for key, archive := range s.archives {
		file := key[0] + "-" + key[1] + ".tgz"
		if r.URL.Path == "/charts/"+file {
			_, _ = w.Write(archive)
			return
		}
		entries[key[0]] = append(entries[key[0]], map[string]any{"name": key[0], "version": key[1], "urls": []string{file}, "digest": Digest(archive)[len("sha256:"):]})
	}
	index, err := yaml.Marshal(map[string]any{"apiVersion": "v1", "entries": entries})
	if err != nil || r.URL.Path != "/charts/index.yaml" {
		http.NotFound(w, r)
		return
	}
	_, _ = w.Write(index)
}

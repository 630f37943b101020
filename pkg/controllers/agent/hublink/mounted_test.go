package hublink

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
)

func TestAMountedKubeconfigIsFollowedThroughItsRotation(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	}))
	defer server.Close()
	dir := t.TempDir()
	write := func(name, content string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("token", "first")
	write("kubeconfig", fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: c}}],
  clusters: [{name: c, cluster: {server: %q, insecure-skip-tls-verify: true}}], users: [{name: c, user: {tokenFile: token}}]}`, server.URL))

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var seen []string
	err := Follow(ctx, filepath.Join(dir, "kubeconfig"), func(ctx context.Context, hub *rest.Config) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, hub.Host, nil)
		if err != nil {
			return err
		}
		response, err := hub.Transport.RoundTrip(request)
		if err != nil {
			return err
		}
		token, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if seen = append(seen, string(token)); len(seen) == 1 {
			write("token", "second")
			<-ctx.Done()
		}
		return err
	})
	if want := []string{"first", "second"}; err != nil || !slices.Equal(seen, want) {
		t.Errorf("the hub saw %q and the error is %v, want %q", seen, err, want)
	}
}

func TestAnEmptyKubeconfigIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := Follow(t.Context(), path, func(context.Context, *rest.Config) error { return nil }); err == nil {
		t.Error("it was taken")
	}
}

package process

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

func TestProfilesAreServedOnlyWhenAskedForAndOnlyOnLoopback(t *testing.T) {
	for _, c := range []struct {
		profiling bool
		peer      string
		want      int
	}{
		{false, "127.0.0.1:1", http.StatusNotFound},
		{true, "127.0.0.1:1", http.StatusOK},
		{true, "[::1]:1", http.StatusOK},
		{true, "192.0.2.1:1", http.StatusForbidden},
	} {
		request, response := httptest.NewRequest(http.MethodGet, "/debug/pprof/heap", nil), httptest.NewRecorder()
		request.RemoteAddr = c.peer
		endpoints(new(atomic.Bool), c.profiling).ServeHTTP(response, request)
		if response.Code != c.want {
			t.Errorf("with profiling %t, %s got %d, want %d", c.profiling, c.peer, response.Code, c.want)
		}
	}
}

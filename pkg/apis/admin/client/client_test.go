package client

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
)

func TestWhatTheAPIServerSaysInTheHubsPlaceHasACode(t *testing.T) {
	status := func(refusal *apierrors.StatusError) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			refusal.ErrStatus.APIVersion, refusal.ErrStatus.Kind = "v1", "Status"
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(int(refusal.ErrStatus.Code))
			_ = json.NewEncoder(w).Encode(refusal.ErrStatus)
		}
	}
	text := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, http.StatusText(code), code) }
	}
	revisions := v1alpha1.SchemeGroupVersion.WithResource(v1alpha1.Revisions).GroupResource()
	for name, test := range map[string]struct {
		answer http.HandlerFunc
		want   v1alpha1.Code
	}{
		"the hub's own refusal":    {status(v1alpha1.CodeNotFound.Errorf("gone")), v1alpha1.CodeNotFound},
		"RBAC":                     {status(apierrors.NewForbidden(revisions, "1", http.ErrNotSupported)), v1alpha1.CodeForbidden},
		"no APIService":            {text(http.StatusNotFound), v1alpha1.CodeUnavailable},
		"an APIService that fails": {text(http.StatusServiceUnavailable), v1alpha1.CodeUnavailable},
		"too many requests":        {text(http.StatusTooManyRequests), v1alpha1.CodeUnavailable},
		"no credentials":           {text(http.StatusUnauthorized), ""},
	} {
		server := httptest.NewServer(test.answer)
		t.Cleanup(server.Close)
		api, err := New(&rest.Config{Host: server.URL})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := api.Revision(t.Context(), 1); err == nil || v1alpha1.CodeOf(err) != test.want {
			t.Errorf("%s: got the code %q of %v", name, v1alpha1.CodeOf(err), err)
		}
	}
}

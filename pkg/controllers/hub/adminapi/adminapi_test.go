package adminapi

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/wheelwright-ocm/wheelwright/pkg/admin"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
)

func TestAnAPIThatCannotBeReachedIsWithdrawnForLongerEachTimeUntilItAnswers(t *testing.T) {
	var p patience
	now := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	pauses := func(rounds int) (seconds []float64) {
		for range rounds {
			register, holds := p.observe(false, now)
			if !register || holds != grace {
				t.Fatalf("a new try got %t for %s", register, holds)
			}
			now = now.Add(holds)
			register, holds = p.observe(false, now)
			if early, _ := p.observe(false, now.Add(holds-time.Second)); register || early {
				t.Fatalf("it is registered after its grace (%t), or before the pause's end (%t)", register, early)
			}
			now, seconds = now.Add(holds), append(seconds, holds.Seconds())
		}
		return seconds
	}
	if diff := cmp.Diff([]float64{15, 30, 60, 120, 240, 480, 600, 600}, pauses(8)); diff != "" {
		t.Error(diff)
	}
	if register, _ := p.observe(true, now); !register {
		t.Error("an API that answers is withdrawn")
	}
	if diff := cmp.Diff([]float64{15}, pauses(1)); diff != "" {
		t.Error(diff)
	}
}

func TestRequestsAreDecodedStrictly(t *testing.T) {
	const head = `{"apiVersion":"admin.wheelwright.dev/v1alpha1","kind":"Publication",`
	for _, test := range []struct {
		query, contentType, body string
		dryRun                   bool
		code                     v1alpha1.Code
		says                     string
	}{
		{body: head + `"spec":{"objects":[{"object":{"anything":1}}]}}`},
		{query: "dryRun=All", contentType: "application/json; charset=utf-8", body: head + `"spec":{}}`, dryRun: true},
		{query: "dryRun=true", body: head + `"spec":{}}`, code: v1alpha1.CodeInvalid, says: "can only be All"},
		{query: "fieldValidation=Ignore", body: head + `"spec":{"dryrun":true}}`, code: v1alpha1.CodeInvalid, says: `unknown field "spec.dryrun"`},
		{body: head + `"spec":{"force":true,"force":false}}`, code: v1alpha1.CodeInvalid, says: `duplicate field "spec.force"`},
		{body: head + `"spec":{"expect":"classified"}}`, code: v1alpha1.CodeInvalid, says: "expect"},
		{body: head + `"spec":classified}`, code: v1alpha1.CodeInvalid, says: "not JSON at byte"},
		{body: ``, code: v1alpha1.CodeInvalid, says: "not JSON"},
		{body: `{"apiVersion":"admin.wheelwright.dev/v1alpha1","kind":"Rollback"}`, code: v1alpha1.CodeInvalid, says: "the kind Publication"},
		{contentType: "application/yaml", body: `kind: Publication`, code: v1alpha1.CodeInvalid, says: "application/json"},
		{body: strings.Repeat(" ", 1<<20+1), code: v1alpha1.CodeTooLarge, says: "limit of 1 MiB"},
	} {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/?"+test.query, strings.NewReader(test.body))
		r.Header.Set("Content-Type", test.contentType)
		r.Body = http.MaxBytesReader(nil, r.Body, 1<<20)
		dryRun, err := decode(r, publicationKind, &v1alpha1.Publication{})
		if dryRun != test.dryRun || v1alpha1.CodeOf(err) != test.code || err != nil && (!strings.Contains(err.Error(), test.says) || strings.Contains(err.Error(), "classified")) {
			t.Errorf("%.120s?%s: got %t, %v", test.body, test.query, dryRun, err)
		}
	}
}

func TestAListHonoursOrRefusesEachSelector(t *testing.T) {
	for query, want := range map[string]*admin.HistoryQuery{
		"":                                     {},
		"limit=500&continue=7":                 {Limit: v1alpha1.MaxPageSize, Continue: "7"},
		"limit=3&fieldSelector=addon%3Da":      {Limit: 3, AddOn: "a"},
		"limit=-1":                             nil,
		"limit=many":                           nil,
		"labelSelector=a":                      nil,
		"fieldSelector=addon":                  nil,
		"fieldSelector=addon!%3Da":             nil,
		"fieldSelector=metadata.name%3D1":      nil,
		"fieldSelector=addon%3Da,addon%3Db":    nil,
		"fieldSelector=addon%3Da,actor%3Dbert": nil,
	} {
		values, err := url.ParseQuery(query)
		if err != nil {
			t.Fatal(err)
		}
		got, err := historyQuery(values)
		if want == nil && v1alpha1.CodeOf(err) != v1alpha1.CodeInvalid || want != nil && (err != nil || got != *want) {
			t.Errorf("%s: got %+v, %v", query, got, err)
		}
	}
}

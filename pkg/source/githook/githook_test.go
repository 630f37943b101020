package githook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	github = `{"ref":"refs/heads/main","after":"a1","repository":{"html_url":"https://git.example/o/r","ssh_url":"git@ssh.example:o/r.git","created_at":1}}`
	cloud  = `{"repository":{"links":{"html":{"href":"https://git.example/o/r"}}},"push":{"changes":[{"new":null},
		{"new":{"type":"tag","name":"v1","target":{"hash":"b2"}}},{"new":{"type":"branch","name":"main","target":{"hash":"a1"}}}]}}`
)

var (
	oneBranch = map[string]string{"refs/heads/main": "a1"}
	withTag   = map[string]string{"refs/heads/main": "a1", "refs/tags/v1": "b2"}
)

// In headers, SIGNATURE, BASIC and SECRET stand for what the caller makes of its secret.
var calls = []struct {
	name, key, headers, body string
	refs                     map[string]string
}{
	{"GitHub", "github", "X-GitHub-Event: push, X-Hub-Signature-256: sha256=SIGNATURE", github, oneBranch},
	{"GitHub's form", "github", "X-GitHub-Event: push, X-Hub-Signature-256: sha256=SIGNATURE", "payload=" + url.QueryEscape(github), oneBranch},
	{"GitHub's ping", "github", "X-GitHub-Event: ping, X-Hub-Signature-256: sha256=SIGNATURE", `{"repository":{"html_url":"https://git.example/o/r"}}`, map[string]string{}},
	{"Gitea", "gitea", "X-Gitea-Event: push, X-Gogs-Event: push, X-GitHub-Event: push, X-Gitea-Signature: SIGNATURE", github, oneBranch},
	{"Gogs", "gogs", "X-Gogs-Event: push, X-Gogs-Signature: SIGNATURE", github, oneBranch},
	{"GitLab", "gitlab", "X-Gitlab-Event: Push Hook, X-Gitlab-Token: SECRET",
		`{"ref":"refs/heads/main","after":"a1","project":{"git_http_url":"https://git.example/o/r.git"}}`, oneBranch},
	{"Bitbucket Cloud", "bitbucket", "X-Event-Key: repo:push, X-Hook-UUID: 1234, X-Hub-Signature: sha256=SIGNATURE", cloud, withTag},
	{"Bitbucket Cloud's UUID", "bitbucket", "X-Event-Key: repo:push, X-Hook-UUID: {SECRET}", cloud, withTag},
	{"Bitbucket Data Center", "bitbucket-server", "X-Event-Key: repo:refs_changed, X-Hub-Signature: sha256=SIGNATURE",
		`{"repository":{"links":{"clone":[{"href":"ssh://git@git.example:7999/o/r.git"}]}},
		"changes":[{"refId":"refs/tags/v1","toHash":"b2"},{"refId":"refs/heads/main","toHash":"a1"}]}`, withTag},
	{"Azure DevOps", "azure-password", "Authorization: Basic BASIC",
		`{"resource":{"repository":{"remoteUrl":"https://git.example/o/r"},
		"refUpdates":[{"name":"refs/tags/v1","newObjectId":"b2"},{"name":"refs/heads/main","newObjectId":"a1"}]}}`, withTag},
}

func request(headers, body, secret string) *http.Request {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	headers = strings.NewReplacer("SIGNATURE", hex.EncodeToString(mac.Sum(nil)), "SECRET", secret,
		"BASIC", base64.StdEncoding.EncodeToString([]byte("hook:"+secret))).Replace(headers)
	r := httptest.NewRequest(http.MethodPost, "/", nil)
	for header := range strings.SplitSeq(headers, ", ") {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Set(name, value)
	}
	return r
}

func TestEachHostsCallIsReadAndAuthenticated(t *testing.T) {
	for _, call := range calls {
		t.Run(call.name, func(t *testing.T) {
			for _, c := range []struct {
				sent, key, stored string
				want              bool
			}{
				{"right", call.key, "right", true}, {"right", call.key, "right\n", true},
				{"wrong", call.key, "right", false}, {"", call.key, "", false}, {"", "other", "right", false}, {"right", "other", "right", false},
			} {
				d, err := Parse(request(call.headers, call.body, c.sent), []byte(call.body))
				if err != nil {
					t.Fatal(err)
				}
				if diff := cmp.Diff(call.refs, d.Refs); diff != "" || !slices.Contains(d.Repositories, "git.example/o/r") {
					t.Errorf("repositories %q, refs: %s", d.Repositories, diff)
				}
				if got := d.Authentic(map[string][]byte{c.key: []byte(c.stored), "azure-username": []byte("hook")}); got != c.want {
					t.Errorf("%+v: authentic is %t", c, got)
				}
			}
		})
	}
}

// The values are those that GitHub's documentation gives for checking an implementation.
func TestGitHubsOwnExample(t *testing.T) {
	d := &Delivery{host: hosts[1], body: []byte("Hello, World!"),
		request: request("X-Hub-Signature-256: sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17", "", "")}
	secret := map[string][]byte{"github": []byte("It's a Secret to Everybody")}
	if !d.Authentic(secret) {
		t.Error("it is not authentic")
	}
	if d.body = []byte("Hello, World?"); d.Authentic(secret) {
		t.Error("another body is authentic")
	}
}

func FuzzParse(f *testing.F) {
	for _, call := range calls {
		f.Add(call.headers, call.body)
	}
	f.Fuzz(func(t *testing.T, headers, body string) {
		if d, err := Parse(request(headers, body, ""), []byte(body)); err == nil && (d.Authentic(nil) || len(d.Repositories) > maxLinks) {
			t.Errorf("%+v is let in with no secret, or names too much", d)
		}
	})
}

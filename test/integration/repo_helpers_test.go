package integration

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/test/gittest"
	"github.com/wheelwright-ocm/wheelwright/test/sandbox"
)

// gitStory is a story whose addon comes from the repository "private" of a Git server of its own.
type gitStory struct {
	desk
	git  *gittest.Server
	repo *gittest.Repo
	// files and head are those of the last commit.
	files map[string]string
	head  string
}

// newGitStory has a ServiceAccount "git" with no rights, and no Secret.
func newGitStory(t *testing.T, name string, members []*sandbox.Member) *gitStory {
	t.Helper()
	server, err := gittest.Start(t.TempDir())
	must(t, err)
	t.Cleanup(server.Close)
	g := &gitStory{desk: newDesk(t, name, members), git: server, files: map[string]string{}}
	g.repo, err = server.NewRepo("private")
	must(t, err)
	g.apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: git, namespace: NAME}}`)
	// They would go on polling a server that is gone.
	t.Cleanup(func() {
		must(t, hub.Wheelwright.WheelwrightV1alpha1().AddOnRepos(name).DeleteCollection(context.WithoutCancel(t.Context()), metav1.DeleteOptions{}, metav1.ListOptions{}))
	})
	return g
}

func (g *gitStory) grant() {
	g.Helper()
	g.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: NAME-git},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "wheelwright:admin"}, subjects: [{kind: ServiceAccount, namespace: NAME, name: git}]}`)
}

func (g *gitStory) secret(name, data string) {
	g.Helper()
	g.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: NAME}, stringData: {%s}}`, name, data))
}

func (g *gitStory) password(password string) {
	g.Helper()
	g.secret("git", "username: "+gittest.User+", password: "+password)
}

// follow writes an AddOnRepo for one of the server's repositories, over HTTPS.
func (g *gitStory) follow(name, repository, more string) {
	g.Helper()
	apply(g.T, hub, fmt.Sprintf(`{apiVersion: wheelwright.dev/v1alpha1, kind: AddOnRepo, metadata: {name: %s, namespace: %s},
  spec: {repo: %q, caBundle: %q, clientSecretName: git, %s}}`, name, g.name, g.git.HTTPS+repository, base64.StdEncoding.EncodeToString(g.git.CABundle), more))
}

// change patches the spec of the AddOnRepo "fleet".
func (g *gitStory) change(spec string) {
	g.Helper()
	_, err := hub.Wheelwright.WheelwrightV1alpha1().AddOnRepos(g.name).Patch(g.Context(), "fleet", types.MergePatchType, []byte(`{"spec":{`+spec+`}}`), metav1.PatchOptions{})
	must(g.T, err)
}

// push commits pairs of a file's name and its text. No text deletes the file.
func (g *gitStory) push(subject string, pairs ...string) string {
	g.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if g.files[pair[0]] = g.expand(pair[1]); pair[1] == "" {
			delete(g.files, pair[0])
		}
	}
	var err error
	g.head, err = g.repo.Commit("trunk", g.head, subject, g.files)
	must(g.T, err)
	return g.head
}

func (g *gitStory) addOnRepo(name string) *v1alpha1.AddOnRepo {
	g.Helper()
	repo, err := hub.Wheelwright.WheelwrightV1alpha1().AddOnRepos(g.name).Get(g.Context(), name, metav1.GetOptions{})
	must(g.T, err)
	return repo
}

// is waits until kstatus reads the AddOnRepo "fleet" as this, and it is Ready as in "False/Reason: part of the message".
func (g *gitStory) is(want status.Status, ready string) (got v1alpha1.AddOnRepoStatus) {
	g.Helper()
	eventually(g.T, "the AddOnRepo", func() error {
		repo := g.addOnRepo("fleet")
		got = repo.Status
		object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(repo)
		must(g.T, err)
		result, err := status.Compute(&unstructured.Unstructured{Object: object})
		if must(g.T, err); result.Status != want || got.ObservedGeneration != repo.Generation {
			return fmt.Errorf("want %s with %s, got %s with %v", want, ready, result.Status, got.Conditions)
		}
		return g.hasCondition(got.Conditions, v1alpha1.ConditionReady, ready)
	})
	return got
}

func (g *gitStory) isStalled(why string) v1alpha1.AddOnRepoStatus {
	g.Helper()
	return g.is(status.FailedStatus, "False/"+why)
}

// runsHead waits until all clusters run the last commit.
func (g *gitStory) runsHead() v1alpha1.AddOnRepoStatus {
	g.Helper()
	return g.is(status.CurrentStatus, "True/Succeeded: commit "+g.head[:10])
}

// polls waits for more looks at the server, by when the hub has acted on what it saw at the first of them.
func (g *gitStory) polls() {
	g.Helper()
	goal := g.git.Looks.Load() + 3
	eventually(g.T, "the hub to poll", func() error {
		if left := goal - g.git.Looks.Load(); left > 0 {
			return fmt.Errorf("%d looks are to come", left)
		}
		return nil
	})
}

func (g *gitStory) tells(reason, part string) {
	g.Helper()
	eventually(g.T, "an event", func() error {
		events, err := hub.Kube.CoreV1().Events(g.name).List(g.Context(), metav1.ListOptions{FieldSelector: "involvedObject.kind=AddOnRepo,reason=" + reason})
		must(g.T, err)
		for _, event := range events.Items {
			if strings.Contains(event.Message, g.expand(part)) {
				return nil
			}
		}
		return fmt.Errorf("no %s with %q in %v", reason, part, events.Items)
	})
}

func (g *gitStory) has(kind, name string) bool {
	g.Helper()
	r := kubectl(g.T, hub, "get", kind, g.expand(name), "-n", g.name, "--ignore-not-found", "-o=name")
	same(g.T, "the exit code of kubectl get", 0, r.code)
	return r.stdout != ""
}

func (g *gitStory) remove(kind, name string) {
	g.Helper()
	same(g.T, "the exit code of kubectl delete", 0, kubectl(g.T, hub, "delete", kind, g.expand(name), "-n", g.name, "--wait=false").code)
}

func placementFile(name string) string {
	return "{apiVersion: cluster.open-cluster-management.io/v1beta1, kind: Placement, metadata: {name: " + name + "}, spec: {numberOfClusters: 0}}"
}

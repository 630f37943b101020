package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/rest"

	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/manifest"
)

// shell is a user of addonctl, in a directory of their own.
type shell struct {
	*story
	dir string
}

func newShell(t *testing.T, name string) shell {
	t.Helper()
	t.Parallel()
	return shell{newStory(t, name, clusters), t.TempDir()}
}

func (s shell) save(name, text string) {
	s.Helper()
	must(s.T, os.WriteFile(filepath.Join(s.dir, name), []byte(s.expand(text)), 0o600))
}

// exits runs an addonctl command line, which must end with that code and print all of these things.
func (s shell) exits(code int, line string, saying ...string) result {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	cmd := hub.Addonctl(ctx, strings.Fields(s.expand(line))...)
	cmd.Dir = s.dir
	r := execute(s.T, cmd)
	if r.code != code {
		s.Fatalf("addonctl %s: exit code %d, want %d\n%s%s\nlogs are in %s/logs", line, r.code, code, r.stdout, r.stderr, fleet.Dir)
	}
	s.mentions(r.stdout+r.stderr, saying...)
	return r
}

func printed[T any](s shell, line string) (value T) {
	s.Helper()
	must(s.T, json.Unmarshal([]byte(s.exits(0, line+" -o json").stdout), &value))
	return value
}

func (s shell) kindsInHistory(flags string) (kinds []string) {
	s.Helper()
	for _, record := range printed[struct{ Items []adminv1alpha1.Record }](s, "history NAME "+flags).Items {
		kinds = append(kinds, string(record.Kind))
	}
	return kinds
}

func agentManifests(image string) []string {
	return []string{
		"{apiVersion: v1, kind: Namespace, metadata: {name: NAME}}",
		"{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: NAME}, stringData: {word: marked-" + image + "}}",
		"{apiVersion: apps/v1, kind: Deployment, metadata: {name: agent, namespace: NAME}, spec: {selector: {matchLabels: {app: agent}}, " +
			"template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: agent, image: " + image + "}]}}}}",
	}
}

func (s shell) saveTemplate(image string) {
	s.Helper()
	s.save("template.yaml", "\ufeff# As Notepad saves it.\r\n---\r\napiVersion: addon.open-cluster-management.io/v1beta1\r\nkind: AddOnTemplate\r\nmetadata: {name: NAME}\r\n"+
		"spec: {addonName: NAME, agentSpec: {workload: {manifests: ["+strings.Join(agentManifests(image), ", ")+"]}}}\r\n")
}

// teamRole lets a user publish one addon, and no more.
const teamRole = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: NAME-team}
rules:
  - {apiGroups: [admin.wheelwright.dev], resources: ["*"], verbs: [get, list, create]}
  - apiGroups: [addon.open-cluster-management.io, wheelwright.dev]
    resources: [clustermanagementaddons, addontemplates, addonpolicies]
    resourceNames: [NAME]
    verbs: [get, create, update, patch, delete]
  - {apiGroups: [wheelwright.dev], resources: [addonrollouts], resourceNames: [NAME], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: NAME-team}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: NAME-team}
subjects: [{kind: User, name: NAME-team}]`

func TestAddonctlPreviewsPublishesRollsBackAndDeletes(t *testing.T) {
	s := newShell(t, "ctl")
	addon := `
apiVersion: addon.open-cluster-management.io/v1alpha1
kind: ClusterManagementAddOn
metadata: {name: NAME}
spec:
  supportedConfigs: [{group: addon.open-cluster-management.io, resource: addontemplates, defaultConfig: {name: NAME}}]
  installStrategy: {type: Placements, placements: [` + on("canary") + ", " + on("rest") + "]}"
	s.saveTemplate("v1")
	s.save("addon.yaml", strings.Replace(addon, "installStrategy", "instalStrategy", 1))
	for command, code := range map[string]int{"apply": 1, "diff": 2, "render --cluster cluster1": 1} {
		s.exits(code, command+" -f .", "addon.yaml: ClusterManagementAddOn NAME", "spec.instalStrategy")
	}
	s.save("addon.yaml", addon)
	s.exits(1, "apply -f addon.yaml", "addon.yaml: ClusterManagementAddOn NAME", "defaultConfig: AddOnTemplate NAME does not exist")
	same(t, "the history after refusals", nil, s.kindsInHistory(""))

	s.exits(0, "apply -f . -m first --wait", "create AddOnTemplate NAME", "is installed on 3 clusters", "addon NAME is rolled out")
	s.runs("v1", "v1", "v1")
	same(t, "a diff of nothing", "", s.exits(0, "diff -f .").stdout)
	s.exits(0, "apply -f template.yaml --wait", "unchanged", "addon NAME is rolled out")

	s.saveTemplate("v2")
	diff := s.exits(1, "diff -f . --cluster cluster1", "-   v1\n+   v2\n", "+   (hidden)", "On cluster1:", "Deployment NAME/agent", "NAME changes on 3 clusters")
	if text := diff.stdout + diff.stderr; strings.Contains(text, "marked-") || strings.Contains(text, "\x1b") {
		t.Fatalf("a secret or a colour is in:\n%s", text)
	}
	dry := printed[adminv1alpha1.Outcome](s, "apply -f . --dry-run")
	upgrade := fmt.Sprint("apply -f . --idempotency-key k --wait --expect ", dry.Base)
	first, again := printed[adminv1alpha1.Outcome](s, upgrade), printed[adminv1alpha1.Outcome](s, upgrade)
	same(t, "the results", []adminv1alpha1.Result{"dry-run", "published", "replayed"}, []adminv1alpha1.Result{dry.Result, first.Result, again.Result})
	same(t, "the replayed revision", first.Revision, again.Revision)
	s.runs("v2", "v2", "v2")
	s.exits(0, fmt.Sprint("show ", first.Revision), "publish", "+   v2")

	rendered, err := manifest.Read("render", strings.NewReader(s.exits(0, "render -f . --cluster cluster1 --kubeconfig none").stdout))
	must(t, err)
	same(t, "the rendered objects", 3, len(rendered))
	containers, err := json.Marshal(rendered[2].Object.Object["spec"])
	must(t, err)
	env, err := json.Marshal(s.deployment(0).Spec.Template.Spec.Containers[0].Env)
	must(t, err)
	s.mentions(string(containers), `"image":"v2"`, string(env))

	s.saveTemplate("broken")
	s.exits(1, fmt.Sprint("apply -f . --expect ", dry.Base), "conflict")
	s.exits(1, "apply -f . --wait", "published revision", "CrashLoopBackOff")
	s.exits(0, "retry NAME")
	s.exits(0, "rollback NAME --wait", "addon NAME is rolled out")
	s.runs("v2", "v2", "v2")

	s.apply(teamRole)
	eventually(t, "the team's rights", func() error {
		return hub.Kubectl(t.Context(), "auth", "can-i", "create", "actions.admin.wheelwright.dev", "--as", s.expand("NAME-team")).Run()
	})
	s.exits(0, "pause NAME --as NAME-team")
	s.exits(0, "history NAME --limit 1", "pause", "NAME-team")
	s.exits(0, fmt.Sprint("rollback NAME --placement canary --now --wait --to ", dry.Base))
	s.runs("v1", "v2", "v2")
	s.exits(0, "resume NAME")
	s.completes()
	s.exits(0, "status NAME --clusters", "NAME on NAME/canary: pinned to revision "+strconv.FormatInt(dry.Base, 10), "CONVERGED", "cluster3")
	status := printed[adminv1alpha1.Convergence](s, "status NAME --clusters")
	if !status.Converged || len(status.Clusters) != 3 {
		t.Fatalf("got %+v", status)
	}

	s.exits(0, "delete NAME --dry-run", "is removed from 3 clusters")
	s.exits(0, "delete NAME --wait --as NAME-team", "addon NAME is on no cluster")
	s.runs("", "", "")
	if _, err := hub.Addons.AddonV1alpha1().AddOnTemplates().Get(t.Context(), s.name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		t.Fatalf("the template is left: %v", err)
	}
	// The hub may observe a pause before addonctl has put a name to it.
	kinds := slices.DeleteFunc(s.kindsInHistory(""), func(kind string) bool { return kind == "observed" })
	same(t, "the history", []string{"publish", "resume", "rollback", "pause", "rollback", "retry", "publish", "publish", "publish"}, kinds)
	same(t, "the newest", []string{"publish"}, s.kindsInHistory("--limit 1"))
	s.exits(0, "history NAME -o jsonl", `"summary":"first"`)
}

// meddler is a way to the hub on which something else happens just before the first publication arrives.
func meddler(t *testing.T, meddle func()) string {
	t.Helper()
	target, err := url.Parse(hub.Config.Host)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(hub.Config)
	must(t, err)
	meddle = sync.OnceFunc(meddle)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/"+adminv1alpha1.Publications) {
			meddle()
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAddonctlCreatesAnAddonAndUpgradesItWithoutLosingAnEdit(t *testing.T) {
	s := newShell(t, "made")
	addons := hub.Addons.AddonV1alpha1().ClusterManagementAddOns()
	s.save("agent.yaml", strings.Join(agentManifests("v1"), "\n---\n"))
	s.exits(1, "create NAME -f . --version 1.14 --placement NAME/none", "Placement NAME/none does not exist")
	s.exits(0, "create NAME -f . --version 1.14 --placement NAME/all --wait", "NAME 1.14 is installed on 3 clusters: 3 waves")
	s.runs("v1", "v1", "v1")
	s.exits(0, "create NAME -f . --version 1.14 --placement NAME/all", "unchanged")
	want := s.managementAddOn().Spec

	s.save("agent.yaml", strings.Join(agentManifests("v2"), "\n---\n"))
	s.exits(0, "create NAME -f . --version 1.15 --dry-run", "in place of NAME-1.14", "NAME 1.14 → 1.15 on 3 clusters")
	via := meddler(t, func() {
		const edit = `[{"op":"add","path":"/spec/installStrategy/placements/0/rolloutStrategy/progressive/maxConcurrency","value":2}]`
		if _, err := addons.Patch(t.Context(), s.name, types.JSONPatchType, []byte(edit), metav1.PatchOptions{}); err != nil {
			t.Error(err)
		}
	})
	s.exits(0, "create NAME -f . --version 1.15 --wait --server "+via)
	s.runs("v2", "v2", "v2")
	want.SupportedConfigs[0].DefaultConfig.Name = s.expand("NAME-1.15")
	want.InstallStrategy.Placements[0].RolloutStrategy.Progressive.MaxConcurrency = intstr.FromInt32(2)
	same(t, "the addon", want, s.managementAddOn().Spec)
}

package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	adminclient "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/client"
	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/manifest"
	"github.com/wheelwright-ocm/wheelwright/test/sandbox"
)

// desk is a story's addon as one user of the admin API sees it.
type desk struct {
	*story
	server *sandbox.Cluster
	user   string
	config *rest.Config
	api    *adminclient.Client
}

// newDesk begins a story, told by a user with the role wheelwright:admin.
func newDesk(t *testing.T, name string, members []*sandbox.Member) desk {
	t.Helper()
	return desk{story: newStory(t, name, members), server: hub.Cluster}.as("lead", "wheelwright:admin")
}

// as returns the desk of another user, once they have the role, if any, and those rules.
func (d desk) as(who, role string, rules ...string) desk {
	d.Helper()
	d.user = d.name + "-" + who
	bind := func(role string) string {
		return fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: "%[1]s:%[2]s"},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[2]q}, subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: %[1]s}]}`, d.user, role)
	}
	if role != "" {
		apply(d.T, d.server, "---\n"+bind(role))
	}
	// Bindings take effect in order, so the right to this path says that all have.
	const last = "/livez/ping"
	rules = append(rules, "{nonResourceURLs: ["+last+"], verbs: [get]}")
	apply(d.T, d.server, d.expand(fmt.Sprintf("---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s}, rules: [%s]}\n---\n%s",
		d.user, strings.Join(rules, ", "), bind(d.user))))
	var err error
	d.config, err = d.server.ConfigFor(d.user)
	must(d.T, err)
	d.api, err = adminclient.New(d.config)
	must(d.T, err)
	eventually(d.T, "the rights of "+d.user, func() error { return d.plain().send(d.T, "GET", last, "") })
	return d
}

func (d desk) plain() hubUser { return hubUser{kubernetes.NewForConfigOrDie(d.config)} }

// kubectl runs as the desk's user.
func (d desk) kubectl(stdin string, args ...string) result {
	d.Helper()
	command := d.server.Kubectl(d.Context(), append(args, "--as="+d.user)...)
	command.Stdin = strings.NewReader(stdin)
	return execute(d.T, command)
}

// templateOf is an addon's template, whose Deployment "agent" runs the image.
func (desk) templateOf(addon, image string, more ...string) string {
	return fmt.Sprintf(`
apiVersion: addon.open-cluster-management.io/v1alpha1
kind: AddOnTemplate
metadata: {name: %[1]s}
spec:
  addonName: %[1]s
  agentSpec:
    workload:
      manifests:
        - {apiVersion: v1, kind: Namespace, metadata: {name: %[1]s}}
        - apiVersion: apps/v1
          kind: Deployment
          metadata: {name: agent, namespace: %[1]s}
          spec:
            selector: {matchLabels: {app: agent}}
            template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: agent, image: %[2]q}]}}
        %[3]s`, addon, image, strings.Join(more, "\n        "))
}

// settings is the AddOnDeploymentConfig NAME/settings, with the variable VALUE.
func (desk) settings(value string) string {
	return fmt.Sprintf(`
apiVersion: addon.open-cluster-management.io/v1alpha1
kind: AddOnDeploymentConfig
metadata: {name: settings, namespace: NAME}
spec: {agentInstallNamespace: "", customizedVariables: [{name: VALUE, value: %q}]}`, value)
}

// addonOf is an addon with the template of its name and, unless that is empty, a default config given as namespace/name.
func (desk) addonOf(addon, config string, placements ...string) string {
	strategy, defaultConfig := "{type: Manual}", ""
	if len(placements) > 0 {
		strategy = "{type: Placements, placements: [" + strings.Join(placements, ", ") + "]}"
	}
	if namespace, name, ok := strings.Cut(config, "/"); ok {
		defaultConfig = fmt.Sprintf(", defaultConfig: {namespace: %s, name: %s}", namespace, name)
	}
	return fmt.Sprintf(`
apiVersion: addon.open-cluster-management.io/v1alpha1
kind: ClusterManagementAddOn
metadata: {name: %[1]s}
spec:
  installStrategy: %[2]s
  supportedConfigs:
    - {group: addon.open-cluster-management.io, resource: addontemplates, defaultConfig: {name: %[1]s}}
    - {group: addon.open-cluster-management.io, resource: addondeploymentconfigs%[3]s}`, addon, strategy, defaultConfig)
}

// edit is a request to publish these documents, as the file edit.yaml.
func (d desk) edit(request adminv1alpha1.Request, texts ...string) adminv1alpha1.PublicationSpec {
	d.Helper()
	documents, err := manifest.Read("edit.yaml", strings.NewReader(d.expand(strings.Join(texts, "\n---\n"))))
	must(d.T, err)
	spec := adminv1alpha1.PublicationSpec{Request: request}
	for _, document := range documents {
		spec.Objects = append(spec.Objects, adminv1alpha1.SourcedObject{Source: document.Source, Object: runtime.RawExtension{Object: document.Object}})
	}
	return spec
}

// answer is what came of a request.
type answer struct {
	adminv1alpha1.Outcome
	err error
}

// ask repeats a request for as long as that can help. Any goroutine may call it.
func (d desk) ask(request func(context.Context) (adminv1alpha1.Outcome, error)) (a answer) {
	// The last answer says more than that the time ran out.
	_ = wait.PollUntilContextTimeout(d.Context(), 200*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		a.Outcome, a.err = request(d.Context())
		return !adminv1alpha1.CodeOf(a.err).Retryable(), nil
	})
	return a
}

func (d desk) send(spec adminv1alpha1.PublicationSpec) answer {
	return d.ask(func(ctx context.Context) (adminv1alpha1.Outcome, error) { return d.api.Publish(ctx, spec) })
}

func (d desk) try(request adminv1alpha1.Request, texts ...string) answer {
	d.Helper()
	return d.send(d.edit(request, texts...))
}

// publish returns the revision's number once it is applied.
func (d desk) publish(texts ...string) int64 {
	d.Helper()
	return d.applied(d.try(adminv1alpha1.Request{}, texts...))
}

// rollBack is of the story's addon unless the spec names another.
func (d desk) rollBack(spec adminv1alpha1.RollbackSpec) answer {
	if spec.AddOn == "" {
		spec.AddOn = d.name
	}
	spec.IdempotencyKey = time.Now().String()
	return d.ask(func(ctx context.Context) (adminv1alpha1.Outcome, error) { return d.api.Rollback(ctx, spec) })
}

func (d desk) results(want adminv1alpha1.Result, a answer) adminv1alpha1.Outcome {
	d.Helper()
	if a.err != nil || a.Result != want {
		d.Fatalf("want %s, got %+v, %v\nlogs are in %s/logs", want, a.Outcome, a.err, fleet.Dir)
	}
	return a.Outcome
}

func (d desk) refuses(want adminv1alpha1.Code, a answer, saying ...string) {
	d.Helper()
	if adminv1alpha1.CodeOf(a.err) != want {
		d.Fatalf("want the code %s, got %s: %v, %+v", want, adminv1alpha1.CodeOf(a.err), a.err, a.Outcome)
	}
	d.mentions(a.err.Error(), saying...)
}

func (d desk) applied(a answer) int64 {
	d.Helper()
	return d.comesTo(v1alpha1.RevisionApplied, d.results(adminv1alpha1.Published, a).Revision).Revision
}

func (d desk) comesTo(phase v1alpha1.RevisionPhase, number int64) (record adminv1alpha1.Record) {
	d.Helper()
	eventually(d.T, fmt.Sprintf("revision %d to be %s", number, phase), func() error {
		revision, err := d.api.Revision(d.Context(), number)
		if err == nil {
			if record = revision.Record; record.Phase != phase {
				return fmt.Errorf("it is %s: %s", record.Phase, record.Message)
			}
		}
		return err
	})
	return record
}

// history is an addon's, newest first, read in pages of two.
func (d desk) history(addon string) (records []adminv1alpha1.Record) {
	d.Helper()
	for next := ""; ; {
		page, err := d.api.History(d.Context(), d.expand(addon), 2, next)
		must(d.T, err)
		if next = page.Continue; len(page.Items) > 2 || next != "" && len(page.Items) < 2 {
			d.Fatalf("a page of two has %d revisions, and continues with %q", len(page.Items), next)
		}
		for _, revision := range page.Items {
			records = append(records, revision.Record)
		}
		if next == "" {
			return records
		}
	}
}

func (d desk) numbers(addon string) (numbers []int64) {
	d.Helper()
	for _, record := range d.history(addon) {
		numbers = append(numbers, record.Revision)
	}
	return numbers
}

// observes waits until the addon's newest revision is an edit by that field manager, made after another revision.
func (d desk) observes(manager string, after int64) (number int64) {
	d.Helper()
	eventually(d.T, "an observed revision", func() error {
		records := d.history("NAME")
		if len(records) == 0 || records[0].Revision <= after || records[0].Kind != v1alpha1.RevisionObserved || records[0].Actor != manager {
			return fmt.Errorf("the history is %+v", records)
		}
		number = records[0].Revision
		return nil
	})
	return number
}

// liveImage is that of an addon's template on the hub.
func (d desk) liveImage(addon string) string {
	d.Helper()
	return kubectl(d.T, d.server, "get", "addontemplates.v1alpha1.addon.open-cluster-management.io", d.expand(addon), "-o=jsonpath={..image}").stdout
}

// converges waits for each cluster's "delivered/healthy/converged", and returns the clusters.
func (s *story) converges(want ...string) (got []adminv1alpha1.ClusterConvergence) {
	s.Helper()
	api, err := adminclient.New(hub.Config)
	must(s.T, err)
	eventually(s.T, "the addon's convergence", func() error {
		convergence, err := api.Convergence(s.Context(), s.name)
		if err != nil {
			return err
		}
		got = convergence.Clusters
		var states []string
		all := true
		for _, c := range got {
			states, all = append(states, fmt.Sprintf("%s/%s/%s", c.Delivered, c.Healthy, c.Converged)), all && c.Converged == "True"
		}
		if fmt.Sprint(states) != fmt.Sprint(want) || convergence.Converged != all {
			return fmt.Errorf("want %v, got %+v", want, convergence)
		}
		return nil
	})
	return got
}

// json is all that a caller is told: a diff prints as no more than its object's name.
func (d desk) json(value any) string {
	d.Helper()
	text, err := json.Marshal(value)
	must(d.T, err)
	return string(text)
}

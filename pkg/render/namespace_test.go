package render

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	workv1 "open-cluster-management.io/api/work/v1"
)

const rbac = "rbac.authorization.k8s.io/v1"

func TestWhereObjectsGo(t *testing.T) {
	manifests := []string{
		widgetCRD,
		named("v1", "Namespace", "name: own"),
		named(rbac, "ClusterRole", "name: stray, namespace: own"),
		named("v1", "Secret", "name: placed, namespace: own"),
		named("v1", "Secret", "name: bare"),
		named("example.com/v1", "Widget", "name: bare"),
		named("other.example.com/v1", "Gadget", "name: bare"),
		named("other.example.com/v1", "Gadget", "name: placed, namespace: own"),
	}
	for _, test := range []struct{ config, placed, bare string }{
		{`agentInstallNamespace: ""`, "own", defaultNamespace},
		{"agentInstallNamespace: moved", "moved", "moved"},
	} {
		t.Run(test.config, func(t *testing.T) {
			result := fixture{manifests: manifests, config: test.config}.render(t)
			want := []string{
				"CustomResourceDefinition widgets.example.com", "Namespace " + test.placed, "ClusterRole stray",
				"Secret " + test.placed + "/placed", "Secret " + test.bare + "/bare",
				"Widget " + test.bare + "/bare", "Gadget bare", "Gadget " + test.placed + "/placed",
			}
			if diff := cmp.Diff(want, titles(result.Objects)); diff != "" {
				t.Error(diff)
			}
			if result.DefaultNamespace != test.bare {
				t.Errorf("the default namespace is %s, want %s", result.DefaultNamespace, test.bare)
			}
		})
	}
}

func TestOnlyServiceAccountSubjectsGetANamespace(t *testing.T) {
	subjects := func(placed, bare string) string {
		return "[{kind: Group, name: g}, {kind: ServiceAccount, name: a, namespace: " + placed + "}, {kind: ServiceAccount, name: b" + bare + "}]"
	}
	for name, test := range map[string]struct{ kind, config, subjects, want string }{
		"all move with the addon":         {"RoleBinding", "agentInstallNamespace: moved", subjects("own", ""), subjects("moved", ", namespace: moved")},
		"a RoleBinding implies its own":   {"RoleBinding", "", subjects("own", ""), subjects("own", "")},
		"a ClusterRoleBinding needs one":  {"ClusterRoleBinding", "", subjects("own", ""), subjects("own", ", namespace: "+defaultNamespace)},
		"a binding may have none to move": {"ClusterRoleBinding", "agentInstallNamespace: moved", "null", "null"},
	} {
		t.Run(name, func(t *testing.T) {
			binding := "{apiVersion: " + rbac + ", kind: " + test.kind + ", metadata: {name: b, namespace: own}, subjects: " + test.subjects + "}"
			expect(t, fixture{manifests: []string{binding}, config: test.config}.render(t).Objects[0].Object["subjects"], test.want)
		})
	}
}

func TestTheAgentsNamespace(t *testing.T) {
	hook := named("batch/v1", "Job", "name: h, namespace: hook, annotations: {addon.open-cluster-management.io/addon-pre-delete: ''}")
	manifests := []string{configMap("{}"), hook, app("StatefulSet", "set", onePod), app("DaemonSet", "daemon", onePod), app("Deployment", "first", onePod), app("Deployment", "second", onePod)}
	for i, want := range []string{defaultNamespace, "hook", "set", "daemon", "first", "first"} {
		if got := (fixture{manifests: manifests[:i+1]}).render(t).Namespace; got != want {
			t.Errorf("with %d manifests: got %s, want %s", i+1, got, want)
		}
	}
}

func TestRulesFollowTheirObjects(t *testing.T) {
	type id = workv1.ResourceIdentifier
	const move = "agentInstallNamespace: moved"
	for name, test := range map[string]struct {
		rule, config string
		want         []id
	}{
		"into the install namespace": {"{resource: secrets, namespace: own, name: s}", move, []id{{Resource: "secrets", Namespace: "moved", Name: "s"}}},
		"nowhere without one":        {"{resource: secrets, namespace: own, name: s}", "", []id{{Resource: "secrets", Namespace: "own", Name: "s"}}},
		"into the default namespace": {"{group: example.com, resource: widgets, name: w}", "", []id{{Group: "example.com", Resource: "widgets", Namespace: defaultNamespace, Name: "w"}}},
		"to a Namespace's new name":  {"{resource: namespaces, name: own}", move, []id{{Resource: "namespaces", Name: "moved"}}},
		"to a name with a variable":  {"{resource: nodes, name: '{{CLUSTER_NAME}}'}", move, []id{{Resource: "nodes", Name: "cluster1"}}},
		"a wildcard stays one":       {"{resource: secrets, namespace: '*', name: s}", move, []id{{Resource: "secrets", Namespace: "*", Name: "s"}}},
		"to both places that an object of unknown scope may be in": {"{group: g, resource: gadgets, name: x}", move,
			[]id{{Group: "g", Resource: "gadgets", Name: "x"}, {Group: "g", Resource: "gadgets", Namespace: "moved", Name: "x"}}},
	} {
		t.Run(name, func(t *testing.T) {
			result := fixture{manifests: []string{widgetCRD}, config: test.config, agentSpec: "manifestConfigs: [{resourceIdentifier: " + test.rule + "}], " +
				"deleteOption: {propagationPolicy: SelectivelyOrphan, selectivelyOrphans: {orphaningRules: [" + test.rule + "]}}"}.render(t)
			got := identifiers(&workv1.ManifestWorkSpec{ManifestConfigs: result.ManifestConfigs, DeleteOption: result.DeleteOption})
			if diff := cmp.Diff(append(test.want, test.want...), got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestConfigForTakesEachFieldFromTheFirstMatchThatSetsIt(t *testing.T) {
	id := func(namespace, name string) workv1.ResourceIdentifier {
		return workv1.ResourceIdentifier{Group: "apps", Resource: "deployments", Namespace: namespace, Name: name}
	}
	createOnly, readOnly := &workv1.UpdateStrategy{Type: "CreateOnly"}, &workv1.UpdateStrategy{Type: "ReadOnly"}
	feedback, rules := []workv1.FeedbackRule{{Type: "WellKnownStatus"}}, []workv1.ConditionRule{{Condition: "Ready"}}
	options := []workv1.ManifestConfigOption{
		{ResourceIdentifier: workv1.ResourceIdentifier{Resource: "deployments", Namespace: "*", Name: "*"}, UpdateStrategy: readOnly},
		{ResourceIdentifier: id("ns", "agent-?*"), UpdateStrategy: readOnly},
		{ResourceIdentifier: id("ns", "ag*-a"), UpdateStrategy: createOnly, FeedbackRules: feedback},
		{ResourceIdentifier: id("*", "agent-a"), UpdateStrategy: readOnly, ConditionRules: rules, FeedbackScrapeType: "Watch"},
	}
	want := workv1.ManifestConfigOption{
		ResourceIdentifier: id("ns", "agent-a"), UpdateStrategy: createOnly, FeedbackRules: feedback, ConditionRules: rules, FeedbackScrapeType: "Watch",
	}
	if diff := cmp.Diff(want, ConfigFor(options, id("ns", "agent-a"))); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(workv1.ManifestConfigOption{}, ConfigFor(options, id("ns", "agent-b"))); diff != "" {
		t.Error(diff)
	}
}

package offline

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wheelwright-ocm/wheelwright/pkg/manifest"
)

const (
	addonAPI   = "apiVersion: addon.open-cluster-management.io/v1alpha1"
	clusterAPI = "apiVersion: cluster.open-cluster-management.io/"
	configKind = "group: addon.open-cluster-management.io, resource: addondeploymentconfigs"

	template = "{" + addonAPI + `, kind: AddOnTemplate, metadata: {name: web}, spec: {addonName: web, agentSpec: {workload: {manifests: [
  {apiVersion: v1, kind: ConfigMap, metadata: {name: "{{TIER}}", namespace: web}}]}}}}`
	addon = "{" + addonAPI + `, kind: ClusterManagementAddOn, metadata: {name: web}, spec: {
  supportedConfigs: [
    {group: addon.open-cluster-management.io, resource: addontemplates, defaultConfig: {name: web}},
    {` + configKind + `, defaultConfig: {namespace: fleet, name: base}}],
  installStrategy: {type: Placements, placements: [
    {namespace: fleet, name: eu},
    {namespace: fleet, name: prod, configs: [{` + configKind + `, namespace: fleet, name: prod}]}]}}}`
	binding = "{" + clusterAPI + "v1beta2, kind: ManagedClusterSetBinding, metadata: {name: global}, spec: {clusterSet: global}}"
	install = "{" + addonAPI + ", kind: ManagedClusterAddOn, metadata: {name: web, namespace: c}, spec: {configs: [{" + configKind + ", namespace: fleet, name: own}]}}"
)

func config(name, value string) string {
	return fmt.Sprintf(`{%s, kind: AddOnDeploymentConfig, metadata: {name: %s}, spec: {agentInstallNamespace: "", customizedVariables: [{name: TIER, value: %q}]}}`, addonAPI, name, value)
}

func placementOn(label, more string) string {
	return fmt.Sprintf("{%sv1beta1, kind: Placement, metadata: {name: %s}, spec: {%s predicates: [{requiredClusterSelector: {labelSelector: {matchLabels: {%[2]s: x}}}}]}}", clusterAPI, label, more)
}

func cluster(labels string) string {
	return "{" + clusterAPI + "v1, kind: ManagedCluster, metadata: {name: c, labels: {" + labels + "}}, spec: {hubAcceptsClient: true}, status: {clusterClaims: [{name: zone, value: z1}]}}"
}

func TestRenderGivesWhatTheHubWouldOrSaysWhatIsMissing(t *testing.T) {
	base, prod, eu := config("base", "base"), config("prod", "prod"), placementOn("eu", "")
	whole := func(more ...string) []string { return append([]string{addon, template, base, prod}, more...) }
	const undecided = "give --placement with one of fleet/prod, fleet/eu"
	for name, test := range map[string]struct {
		files []string
		query Query
		want  string
	}{
		"the last placement that selects it":       {files: whole(binding, eu, placementOn("prod", ""), cluster("eu: x, prod: x")), want: "[web/prod]"},
		"an earlier one, if the last does not":     {files: whole(placementOn("prod", ""), cluster("eu: x")), want: "[web/base]"},
		"none selects it":                          {files: whole(eu, placementOn("prod", ""), cluster("")), want: "none of its placements selects c"},
		"no cluster among the files":               {files: whole(binding, eu, placementOn("prod", "")), want: undecided},
		"no binding among the files":               {files: whole(eu, placementOn("prod", ""), cluster("eu: x, prod: x")), want: undecided},
		"a placement that takes only the best":     {files: whole(binding, eu, placementOn("prod", "numberOfClusters: 1,"), cluster("eu: x, prod: x")), want: undecided},
		"a set that the files do not define":       {files: whole(binding, eu, placementOn("prod", "clusterSets: [s],"), cluster("eu: x, prod: x")), want: undecided},
		"a placement by flag":                      {files: whole(), query: Query{Placement: "fleet/eu"}, want: "[web/base]"},
		"a placement that the addon does not have": {files: whole(), query: Query{Placement: "fleet/us"}, want: "it has no placement fleet/us"},
		"another addon":                            {files: whole(), query: Query{AddOn: "db"}, want: `the files have no addon "db"`},
		"the cluster's own config":                 {files: whole(install, config("own", "own")), query: Query{Placement: "fleet/prod"}, want: "[web/own]"},
		"a template alone":                         {files: []string{template, base}, want: "[web/base]"},
		"two configs and no addon":                 {files: []string{template, base, prod}, want: "no ClusterManagementAddOn to choose"},
		"the schema's default namespace":           {files: []string{template, strings.Replace(base, `agentInstallNamespace: "",`, "", 1)}, want: "[open-cluster-management-agent-addon/base]"},
		"v1beta1":                                  {files: []string{strings.Replace(template, "v1alpha1", "v1beta1", 1), base}, want: "[web/base]"},
		"labels and claims":                        {files: []string{template, config("a", "{{CLUSTER_LABEL:eu}}-{{CLUSTER_CLAIM:zone}}"), cluster("eu: x")}, want: "[web/x-z1]"},
		"a label and no cluster":                   {files: []string{template, config("a", "{{CLUSTER_LABEL:eu}}")}, want: "add its ManagedCluster to the files"},
		"a dangling default": {files: []string{addon, template}, query: Query{Placement: "fleet/eu"},
			want: "f, document 1: ClusterManagementAddOn web: spec.supportedConfigs[resource=addondeploymentconfigs].defaultConfig: AddOnDeploymentConfig fleet/base is not among the files"},
		"a dangling override": {files: []string{addon, template}, query: Query{Placement: "fleet/prod"}, want: "spec.installStrategy.placements[1].configs[0]: AddOnDeploymentConfig fleet/prod"},
		"a dangling own":      {files: whole(install), query: Query{Placement: "fleet/eu"}, want: "f, document 5: ManagedClusterAddOn c/web: spec.configs[0]: "},
		"an unknown field":    {files: []string{strings.Replace(addon, "name: eu", "nam: eu", 1)}, want: `f: ClusterManagementAddOn web: unknown field "spec.installStrategy.placements[0].nam"`},
		"unknown metadata":    {files: []string{strings.Replace(cluster(""), "labels", "lables", 1)}, want: `f: ManagedCluster c: unknown field "metadata.lables"`},
		"a wrong type":        {files: []string{strings.Replace(base, `value: "base"`, "value: 3", 1)}, want: "f: AddOnDeploymentConfig base: spec.customizedVariables[0].value: Invalid value"},
		"a mistyped kind":     {files: []string{template, strings.Replace(base, "AddOnDep", "AddonDep", 1)}, want: "f, document 2: AddonDeploymentConfig base: the hub has no such kind"},
		"an object twice":     {files: []string{base, base, config("base", "other")}, want: "f, document 3: AddOnDeploymentConfig fleet/base: it is in f, document 1 too"},
	} {
		documents, err := manifest.Read("f", strings.NewReader(strings.Join(test.files, "\n---\n")))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var result Result
		files, err := Load(documents, "fleet")
		if test.query.Cluster = "c"; err == nil {
			result, err = files.Render(test.query)
		}
		var names []string
		for _, object := range result.Objects {
			names = append(names, object.GetNamespace()+"/"+object.GetName())
		}
		if got := fmt.Sprint(names, err); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

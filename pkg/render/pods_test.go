package render

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
)

// The order of variables and volumes is OCM's. A change to it restarts every pod on a hub that comes from OCM.
func TestEveryKindWithPodsGetsTheWholeConfig(t *testing.T) {
	const pod = `{futureField: kept, initContainers: [{name: init, image: example.com/init:1}],
		containers: [{name: main, image: example.com/agent:1, env: [{name: LEVEL, value: "{{LEVEL}}"}]}]}`
	const proxyEnv = `{name: HTTP_PROXY, value: "http://proxy"}, {name: http_proxy, value: "http://proxy"},
		{name: HTTPS_PROXY, value: "https://proxy"}, {name: https_proxy, value: "https://proxy"},
		{name: NO_PROXY, value: .svc}, {name: no_proxy, value: .svc},
		{name: CA_BUNDLE_FILE_PATH, value: /managed/proxy-ca/ca-bundle.crt}`
	for kind, manifest := range map[string]string{
		"Deployment":  app("Deployment", "ns", pod),
		"DaemonSet":   app("DaemonSet", "ns", pod),
		"StatefulSet": app("StatefulSet", "ns", pod),
		"ReplicaSet":  app("ReplicaSet", "ns", pod),
		"Job":         "{apiVersion: batch/v1, kind: Job, metadata: {name: agent}, spec: {template: {spec: " + pod + "}}}",
		"CronJob":     "{apiVersion: batch/v1, kind: CronJob, metadata: {name: agent}, spec: {jobTemplate: {spec: {template: {spec: " + pod + "}}}}}",
		"Pod":         "{apiVersion: v1, kind: Pod, metadata: {name: agent}, spec: " + pod + "}",
	} {
		t.Run(kind, func(t *testing.T) {
			result := fixture{manifests: []string{manifest}, registration: "{type: KubeClient}, " + signer, config: fullConfig}.render(t)
			expect(t, result.Objects[0].Object, "{apiVersion: v1, kind: ConfigMap, metadata: {name: demo-proxy-ca, namespace: moved}, data: {ca-bundle.crt: PEM}}")
			expect(t, podSpecOf(result.Objects[1]), `
				futureField: kept
				nodeSelector: {role: infra}
				tolerations: [{key: infra, operator: Exists}]
				initContainers:
				- name: init
				  image: mirror.example.org/cache/init:1
				  resources: {limits: {memory: 1Gi}}
				  env: [`+strings.ReplaceAll(proxyEnv, "\n", "")+`]
				  volumeMounts: [{name: proxy-ca-bundle, mountPath: /managed/proxy-ca}]
				containers:
				- name: main
				  image: mirror.example.org/cache/agent:1
				  resources: {limits: {memory: 1Gi}}
				  env: [{name: LEVEL, value: "4"}, {name: HUB_KUBECONFIG, value: /managed/hub-kubeconfig/kubeconfig},
				    {name: CLUSTER_NAME, value: cluster1}, {name: INSTALL_NAMESPACE, value: moved}, `+strings.ReplaceAll(proxyEnv, "\n", "")+`]
				  volumeMounts:
				  - {name: hub-kubeconfig, mountPath: /managed/hub-kubeconfig}
				  - {name: cert-example-com-metrics, mountPath: /managed/example.com-metrics}
				  - {name: proxy-ca-bundle, mountPath: /managed/proxy-ca}
				volumes:
				- {name: hub-kubeconfig, secret: {secretName: demo-hub-kubeconfig}}
				- {name: cert-example-com-metrics, secret: {secretName: demo-example.com-metrics-client-cert}}
				- {name: proxy-ca-bundle, configMap: {name: demo-proxy-ca}}`)
		})
	}
}

func TestPodSpecs(t *testing.T) {
	const (
		clusterName = "{name: CLUSTER_NAME, value: cluster1}"
		placed      = "{nodeSelector: {os: linux}, tolerations: [{key: old}]}"
	)
	for name, test := range map[string]struct{ pod, registration, config, want string }{
		"without a config a container gains only the cluster's name": {
			pod: "{containers: [{name: a}]}", want: "{containers: [{name: a, env: [" + clusterName + "]}]}"},
		"a built-in variable replaces the template's where it stands": {
			pod:  "{containers: [{name: a, env: [{name: CLUSTER_NAME, valueFrom: {}}, {name: ID, value: $(CLUSTER_NAME)}]}]}",
			want: "{containers: [{name: a, env: [" + clusterName + ", {name: ID, value: $(CLUSTER_NAME)}]}]}"},
		"of the template's own duplicates the last stays": {
			pod:  "{containers: [{name: a, env: [{name: A, value: x}, {name: A, value: z}, {name: B, value: $(A)}]}]}",
			want: "{containers: [{name: a, env: [{name: A, value: z}, {name: B, value: $(A)}, " + clusterName + "]}]}"},
		"a config may override the kubeconfig's path but not the cluster's name, and the template's own mount stays": {
			pod:          "{containers: [{name: a, volumeMounts: [{name: hub-kubeconfig, mountPath: /managed/hub-kubeconfig, readOnly: true}]}], volumes: [{name: hub-kubeconfig, emptyDir: {}}]}",
			registration: "{type: KubeClient}",
			config:       "customizedVariables: [{name: HUB_KUBECONFIG, value: /own}, {name: CLUSTER_NAME, value: other}]",
			want: `{containers: [{name: a, env: [{name: HUB_KUBECONFIG, value: /own}, ` + clusterName + `],
				volumeMounts: [{name: hub-kubeconfig, mountPath: /managed/hub-kubeconfig, readOnly: true}]}], volumes: [{name: hub-kubeconfig, emptyDir: {}}]}`},
		"tolerations apply without a selector": {
			pod: placed, config: "nodePlacement: {tolerations: [{key: new}]}", want: "{nodeSelector: {os: linux}, tolerations: [{key: new}]}"},
		"a selector replaces the tolerations too": {
			pod: placed, config: "nodePlacement: {nodeSelector: {role: infra}}", want: "{nodeSelector: {role: infra}}"},
		"an empty selector clears both":      {pod: placed, config: "nodePlacement: {nodeSelector: {}}", want: "{}"},
		"an empty placement changes nothing": {pod: placed, config: "nodePlacement: {}", want: placed},
		"a CA without a proxy is not mounted": {
			pod: "{containers: [{name: a}]}", config: "proxyConfig: {caBundle: UEVN}", want: "{containers: [{name: a, env: [" + clusterName + "]}]}"},
	} {
		t.Run(name, func(t *testing.T) {
			objects := fixture{manifests: []string{deployment(test.pod)}, registration: test.registration, config: test.config}.render(t).Objects
			expect(t, podSpecOf(objects[len(objects)-1]), test.want)
		})
	}
}

func TestTheLastMatchingContainerIDWins(t *testing.T) {
	for id, matches := range map[string]bool{
		"deployments:agent:main": true, "*:*:main": true, "deployments:ag*:*": true, "deployments:a.*t:(main|side)": true,
		"daemonsets:*:*": false, "deployments:agen:main": false, "deployments:agent:mai|x": false,
	} {
		t.Run(id, func(t *testing.T) {
			result := fixture{manifests: []string{deployment("{containers: [{name: main, resources: {requests: {cpu: 9}}}]}")}, config: `
				resourceRequirements:
				- {containerID: "*:*:*", resources: {}}
				- {containerID: "` + id + `", resources: {limits: {cpu: 2}}}`}.render(t)
			want := "null"
			if matches {
				want = `{limits: {cpu: "2"}}`
			}
			expect(t, objectsAt(podSpecOf(result.Objects[0]), "containers")[0]["resources"], want)
		})
	}
}

func TestMirrors(t *testing.T) {
	type mirrors = []addonv1alpha1.ImageMirror
	for name, test := range map[string]struct {
		mirrors mirrors
		want    string
	}{
		"a prefix is replaced, whatever the slashes": {mirrors{{Source: "a.example/team/", Mirror: "b.example/"}}, "b.example/agent:1"},
		"no source keeps only the last segment":      {mirrors{{Mirror: "b.example/all"}}, "b.example/all/agent:1"},
		"another source changes nothing":             {mirrors{{Source: "c.example", Mirror: "b.example"}}, "a.example/team/agent:1"},
		"an entry without a mirror is ignored":       {mirrors{{Source: "a.example"}}, "a.example/team/agent:1"},
		"the last match wins":                        {mirrors{{Mirror: "b.example"}, {Source: "a.example", Mirror: "c.example"}}, "c.example/team/agent:1"},
		"mirrors do not chain": {
			mirrors{{Source: "a.example", Mirror: "b.example"}, {Source: "b.example", Mirror: "c.example"}}, "b.example/team/agent:1"},
	} {
		if got := mirror("a.example/team/agent:1", test.mirrors); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestPodsMountOnlyWhatIsInTheirNamespace(t *testing.T) {
	result := fixture{
		manifests:    []string{app("Deployment", "one", onePod), app("StatefulSet", "one", onePod), app("StatefulSet", "two", onePod)},
		registration: "{type: KubeClient}",
		config:       "proxyConfig: {httpsProxy: p, caBundle: UEVN}",
	}.render(t)
	want := []string{"ConfigMap one/demo-proxy-ca", "ConfigMap two/demo-proxy-ca", "Deployment one/agent", "StatefulSet one/agent", "StatefulSet two/agent"}
	if diff := cmp.Diff(want, titles(result.Objects)); diff != "" {
		t.Fatal(diff)
	}
	expect(t, podSpecOf(result.Objects[4])["volumes"], "[{name: proxy-ca-bundle, configMap: {name: demo-proxy-ca}}]")
}

func TestLongSignerNamesGiveValidAndDistinctVolumes(t *testing.T) {
	long := strings.Replace(signer, "metrics", strings.Repeat("x", 80), 1)
	result := fixture{manifests: []string{deployment(onePod)}, registration: long + "," + strings.Replace(long, "x,", "y,", 1)}.render(t)
	volumes := objectsAt(podSpecOf(result.Objects[0]), "volumes")
	if len(volumes) != 2 || len(stringAt(volumes[0], "name")) > 63 {
		t.Errorf("got the volumes %v", volumes)
	}
}

func TestAWorkloadThatIsOnlyReadGainsNoSpec(t *testing.T) {
	manifest := named("apps/v1", "Deployment", "name: dns, namespace: moved")
	result := fixture{manifests: []string{manifest}, config: fullConfig}.render(t)
	expect(t, result.Objects[0].Object, manifest)
}

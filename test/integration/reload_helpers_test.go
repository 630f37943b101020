package integration

import (
	"encoding/json"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/reload"
	"github.com/wheelwright-ocm/wheelwright/test/sandbox"
)

const (
	asks = `reloader.stakater.com/auto: "true"`
	// usesSources is a pod's spec, with the ConfigMap "settings", the Secret "token" and the Secret "certificate".
	usesSources = `volumes: [{name: v, projected: {sources: [{configMap: {name: settings}}]}}],
  initContainers: [{name: init, image: init, volumeMounts: [{name: v, mountPath: /v}]}],
  containers: [{name: app, image: IMAGE, env: [{name: A, value: a}], envFrom: [{secretRef: {name: token}}, {secretRef: {name: certificate, optional: true}}]}]`
)

// sourceUser is a workload of the group apps on one line. More of its spec ends in a comma.
func sourceUser(kind, name, annotations, image string, more ...string) string {
	return strings.NewReplacer("IMAGE", image, "\n", "").Replace(fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {namespace: NAME, name: %s, annotations: {%s}},
  spec: {%s selector: {matchLabels: {app: %[2]s}}, template: {metadata: {labels: {app: %[2]s}}, spec: {%[5]s}}}}`, kind, name, annotations, strings.Join(more, " "), usesSources))
}

func plainSecret(name, value string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {namespace: NAME, name: %s}, stringData: {key: %q}}`, name, value)
}

func (s workScene) put(manifests ...string) {
	s.Helper()
	apply(s.T, s.cluster, s.expand("---\n"+strings.Join(manifests, "\n---\n")))
}

// revisionsAre waits until Deployments, in the order of their names, have been through so many pod templates.
func (s workScene) revisionsAre(want string) {
	s.Helper()
	eventually(s.T, "the Deployments' revisions", func() error {
		list, err := s.cluster.Kube.AppsV1().Deployments(s.name).List(s.Context(), metav1.ListOptions{})
		must(s.T, err)
		var got []string
		for _, d := range list.Items {
			revision := d.Annotations["deployment.kubernetes.io/revision"]
			if d.Status.ObservedGeneration != d.Generation {
				revision = "?"
			}
			got = append(got, d.Name+"="+revision)
		}
		return holds(strings.Join(got, " ") == want, got, "want", want)
	})
}

// recordOf waits until the agent's record on a workload has a part, and returns it.
func (s workScene) recordOf(workload, part string) (record reload.Record) {
	s.Helper()
	eventually(s.T, "the record on "+workload, func() error {
		got := kubectl(s.T, s.cluster, "get", workload, "-n", s.name, `-o=jsonpath={.metadata.annotations.wheelwright\.dev/reload}`)
		return holds(strings.Contains(got.stdout, part) && json.Unmarshal([]byte(got.stdout), &record) == nil, got)
	})
	return record
}

func (s workScene) hasEvent(workload, reason, part string) {
	s.Helper()
	eventually(s.T, "an event on "+workload, func() error {
		got := kubectl(s.T, s.cluster, "get", "events", "-n", s.name, "--field-selector=reason="+reason+",involvedObject.name="+workload, "-o=jsonpath={..message}")
		return holds(strings.Contains(got.stdout, part), got)
	})
}

// agentWrites are those that an agent has made to the scene's objects, as "resource/name".
func (s workScene) agentWrites() (objects []string) {
	s.Helper()
	for _, w := range writes(s.T, s.cluster, func(w sandbox.Write) bool {
		return w.User == sandbox.AgentUser && w.Namespace == s.name && !w.DryRun && w.Code < 300 && w.Resource != "events"
	}) {
		objects = append(objects, w.Resource+"/"+w.Name)
	}
	return objects
}

// runAgentWith replaces a cluster's agent by one with these flags.
func (s workScene) runAgentWith(name string, flags ...string) {
	s.Helper()
	must(s.T, s.cluster.Agent.Stop())
	agent, err := s.cluster.RunAgent(s.Context(), s.cluster.Name+"-agent-"+name, "wheelwright-agent", flags...)
	must(s.T, err)
	s.cluster.Agent = agent
	must(s.T, agent.WaitReady(s.Context()))
}

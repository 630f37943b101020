package sandbox

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/wheelwright-ocm/wheelwright/test/sandbox/kubelet"
)

// workload returns a manifest whose pods have the label app=NAME. spec and podSpec are further fields.
func workload(kind, name, image, spec, podSpec string) string {
	api, selector := "apps/v1", "selector: {matchLabels: {app: "+name+"}},"
	if kind == "Job" {
		api, selector = "batch/v1", ""
	}
	return fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s template: {
  metadata: {labels: {app: %[3]s}}, spec: {containers: [{name: main, image: %[5]q}], %s}}, %s}}`, api, kind, name, selector, image, podSpec, spec)
}

// describe says what kubectl would of a pod.
func describe(pod corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		switch {
		case condition.Reason == corev1.PodReasonUnschedulable:
			return condition.Reason
		case condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue:
			return "Ready " + pod.Spec.Containers[0].Image + " on " + pod.Spec.NodeName
		}
	}
	for _, container := range pod.Status.ContainerStatuses {
		if container.State.Waiting != nil {
			return container.State.Waiting.Reason
		}
	}
	return string(pod.Status.Phase)
}

func waitForPods(t *testing.T, c *Cluster, app string, want ...string) {
	t.Helper()
	must(t, c.ControllerManager.WaitUntil(t.Context(), "done with "+app, func(ctx context.Context) error {
		pods, err := c.Kube.CoreV1().Pods(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{LabelSelector: "app=" + app})
		if err != nil {
			return err
		}
		var got []string
		for _, pod := range pods.Items {
			got = append(got, describe(pod))
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			return fmt.Errorf("the pods are %q, want %q", got, want)
		}
		return nil
	}))
}

func TestACluster(t *testing.T) {
	c, err := startPlane(t).StartCluster(t.Context(), "one", ClusterOptions{Audit: true})
	must(t, err)
	story := func(name string, tell func(t *testing.T)) {
		t.Run(name, func(t *testing.T) { t.Parallel(); tell(t) })
	}
	kubectl := func(t *testing.T, args string) {
		t.Helper()
		if output, err := c.Kubectl(t.Context(), strings.Fields(args)...).CombinedOutput(); err != nil {
			t.Fatalf("kubectl %s: %v\n%s", args, err, output)
		}
	}

	story("rolls a Deployment, holds at a broken image, and collects its pods", func(t *testing.T) {
		for _, step := range [][]string{{"v1", "Ready v1 on node1"}, {"v2", "Ready v2 on node1"}, {"broken", "CrashLoopBackOff", "Ready v2 on node1"}} {
			must(t, c.ApplyYAML(t.Context(), workload("Deployment", "web", step[0], "", "")))
			waitForPods(t, c, "web", step[1:]...)
		}
		kubectl(t, "delete deployment web")
		waitForPods(t, c, "web")
	})
	story("runs a DaemonSet on every node", func(t *testing.T) {
		must(t, c.ApplyYAML(t.Context(), workload("DaemonSet", "logs", "v1", "", "")))
		waitForPods(t, c, "logs", "Ready v1 on node1", "Ready v1 on node2")
	})
	story("rolls a StatefulSet", func(t *testing.T) {
		for _, image := range []string{"v1", "v2"} {
			must(t, c.ApplyYAML(t.Context(), workload("StatefulSet", "db", image, "replicas: 2", "")))
			waitForPods(t, c, "db", "Ready "+image+" on node1", "Ready "+image+" on node1")
		}
	})
	story("completes a Job and fails a broken one", func(t *testing.T) {
		must(t, c.ApplyYAML(t.Context(), workload("Job", "good", "v1", "", "restartPolicy: Never")+"\n---\n# Nothing.\n---\n"+
			workload("Job", "bad", "broken", "backoffLimit: 0", "restartPolicy: Never")))
		kubectl(t, "wait job/good --for=condition=Complete --timeout=2m")
		kubectl(t, "wait job/bad --for=condition=Failed --timeout=2m")
	})
	story("keeps a pod pending until a node matches", func(t *testing.T) {
		must(t, c.ApplyYAML(t.Context(), workload("Deployment", "picky", "v1", "", "nodeSelector: {disk: ssd}")))
		waitForPods(t, c, "picky", "Unschedulable")
		kubectl(t, "label node node2 disk=ssd")
		waitForPods(t, c, "picky", "Ready v1 on node2")
	})
	story("breaks and mends a running pod", func(t *testing.T) {
		must(t, c.ApplyYAML(t.Context(), workload("Deployment", "frail", "v1", "", "")))
		waitForPods(t, c, "frail", "Ready v1 on node1")
		kubectl(t, "annotate pods -l app=frail "+kubelet.BrokenAnnotation+"=true")
		waitForPods(t, c, "frail", "CrashLoopBackOff")
		kubectl(t, "annotate pods -l app=frail "+kubelet.BrokenAnnotation+"-")
		waitForPods(t, c, "frail", "Ready v1 on node1")
	})
	story("records a write that RBAC refused", func(t *testing.T) {
		kubectl(t, "create serviceaccount nobody")
		config, err := c.ServiceAccountConfig(t.Context(), "default", "nobody")
		must(t, err)
		client, err := kubernetes.NewForConfig(config)
		must(t, err)
		wantError(t, client.CoreV1().Secrets("default").Delete(t.Context(), "s", metav1.DeleteOptions{}), "forbidden")
		want := Write{User: "system:serviceaccount:default:nobody", Verb: "delete", Resource: "secrets", Namespace: "default", Name: "s", Code: 403}
		must(t, c.APIServer.WaitUntil(t.Context(), "auditing", func(context.Context) error {
			writes, err := c.Writes()
			if err == nil && !slices.ContainsFunc(writes, func(w Write) bool { w.Time = want.Time; return w == want }) {
				return fmt.Errorf("no write is %s", want)
			}
			return err
		}))
	})
}

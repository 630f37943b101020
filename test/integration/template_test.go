package integration

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/wheelwright-ocm/wheelwright/test/sandbox"
)

// The template lists each object before the one that it needs.
const awkwardManifests = `- {apiVersion: NAME.example.com/v1, kind: Rule, metadata: {name: rule, namespace: NAME},
            spec: {text: "{{TEXT}}", alert: "{{ $labels.pod }} on {{instance}}", count: "{{COUNT:int}}", enabled: "{{ENABLED:bool}}"}}
        - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: rules.NAME.example.com},
            spec: {group: NAME.example.com, scope: Namespaced, names: {kind: Rule, plural: rules}, versions: [{name: v1, served: true, storage: true,
              schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
        - {apiVersion: apps/v1, kind: Deployment, metadata: {name: no-replicas, namespace: NAME}, spec: {selector: {matchLabels: {a: SELECTOR}},
            template: {metadata: {labels: {a: SELECTOR}}, spec: {serviceAccountName: runner, containers: [{name: c, image: i}]}}}}
        - {apiVersion: v1, kind: ServiceAccount, metadata: {name: runner, namespace: NAME}}
        - {apiVersion: batch/v1, kind: Job, metadata: {name: farewell, namespace: NAME, annotations: {addon.open-cluster-management.io/addon-pre-delete: ""}},
            spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}}
    deleteOption:
      propagationPolicy: SelectivelyOrphan
      selectivelyOrphans: {orphaningRules: [{group: "", resource: serviceaccounts, namespace: NAME, name: runner}]}`

func TestAnAwkwardTemplateIsInstalledAsWrittenAndRemovedWithoutItself(t *testing.T) {
	onEachDelivery(t, "awkward", func(s *story) {
		cluster := s.clusters[0]
		s.apply(`{apiVersion: addon.open-cluster-management.io/v1alpha1, kind: AddOnDeploymentConfig, metadata: {name: values, namespace: NAME},
  spec: {agentInstallNamespace: "", customizedVariables: [{name: TEXT, value: "say \"hi\"\n{{COUNT}}"}, {name: COUNT, value: "3"}, {name: ENABLED, value: "true"}]}}`)
		s.template("v1", strings.ReplaceAll(awkwardManifests, "SELECTOR", "first"))
		s.addon(on("canary", configs("values")))
		s.completes()
		rules := cluster.Dynamic.Resource(schema.GroupVersionResource{Group: s.name + ".example.com", Version: "v1", Resource: "rules"}).Namespace(s.name)
		rule, err := rules.Get(s.Context(), "rule", metav1.GetOptions{})
		must(s.T, err)
		same[any](s.T, "the rule", map[string]any{"text": "say \"hi\"\n{{COUNT}}", "alert": "{{ $labels.pod }} on {{instance}}", "count": int64(3), "enabled": true}, rule.Object["spec"])

		s.template("v1", strings.ReplaceAll(awkwardManifests, "SELECTOR", "second"))
		s.stops("Deployment NAME/no-replicas", "spec.selector", "immutable")

		must(s.T, hub.Addons.AddonV1alpha1().AddOnTemplates().Delete(s.Context(), s.name, metav1.DeleteOptions{}))
		s.deleteAddon()
		s.isGoneFrom(0)
		s.runs("", "", "")
		if len(writes(s.T, cluster, func(w sandbox.Write) bool {
			return w.Namespace == s.name && w.Resource == "jobs" && w.Name == "farewell"
		})) == 0 {
			s.Error("the pre-delete hook did not run")
		}
		// The CRD and the orphaned ServiceAccount stay, and the rule goes.
		left, err := rules.List(s.Context(), metav1.ListOptions{})
		must(s.T, err)
		same(s.T, "the rules that are left", 0, len(left.Items))
		account, err := cluster.Kube.CoreV1().ServiceAccounts(s.name).Get(s.Context(), "runner", metav1.GetOptions{})
		must(s.T, err)
		same(s.T, "the ServiceAccount's deletion", nil, account.DeletionTimestamp)
	})
}

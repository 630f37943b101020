package render

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

type scope int

const (
	unknownScope scope = iota
	namespaced
	clusterScoped
)

// stage is a kind's place in the order of applying: what others refer to comes first, and what intercepts requests
// last, so that an addon's own webhook cannot refuse the objects that would serve it.
type stage int

const (
	definitions stage = iota
	policies
	identities
	roleBindings
	configuration
	services
	podOwners
	customResources
	interceptors
)

// CompareKinds orders two objects as they are best applied.
func CompareKinds(a, b *unstructured.Unstructured) int {
	var plain template
	return int(plain.kind(a.GroupVersionKind().GroupKind()).stage - plain.kind(b.GroupVersionKind().GroupKind()).stage)
}

type kindInfo struct {
	scope scope
	stage stage
}

// kindTable finds a kind by its name or by its resource's.
type kindTable struct {
	kinds     map[schema.GroupKind]kindInfo
	resources map[schema.GroupResource]scope
}

func newKindTable() kindTable {
	return kindTable{map[schema.GroupKind]kindInfo{}, map[schema.GroupResource]scope{}}
}

// define adds the kind of a CustomResourceDefinition.
func (t kindTable) define(crd *unstructured.Unstructured) {
	spec, names := objectAt(crd.Object, "spec"), objectAt(crd.Object, "spec", "names")
	s := map[string]scope{"Namespaced": namespaced, "Cluster": clusterScoped}[stringAt(spec, "scope")]
	t.kinds[schema.GroupKind{Group: stringAt(spec, "group"), Kind: stringAt(names, "kind")}] = kindInfo{scope: s}
	t.resources[schema.GroupResource{Group: stringAt(spec, "group"), Resource: stringAt(names, "plural")}] = s
}

const rbacGroup = "rbac.authorization.k8s.io"

// builtIn holds the kinds of Kubernetes itself that a manifest may have.
var builtIn = func() kindTable {
	table := newKindTable()
	for _, row := range []struct {
		stage        stage
		scope        scope
		group, kinds string
	}{
		{definitions, clusterScoped, "", "Namespace"},
		{definitions, clusterScoped, "apiextensions.k8s.io", "CustomResourceDefinition"},
		{policies, namespaced, "", "ResourceQuota LimitRange"},
		{policies, namespaced, "networking.k8s.io", "NetworkPolicy"},
		{policies, clusterScoped, "scheduling.k8s.io", "PriorityClass"},
		{policies, clusterScoped, "node.k8s.io", "RuntimeClass"},
		{policies, clusterScoped, "flowcontrol.apiserver.k8s.io", "FlowSchema PriorityLevelConfiguration"},
		{identities, namespaced, "", "ServiceAccount"},
		{identities, namespaced, rbacGroup, "Role"},
		{identities, clusterScoped, rbacGroup, "ClusterRole"},
		{roleBindings, namespaced, rbacGroup, "RoleBinding"},
		{roleBindings, clusterScoped, rbacGroup, "ClusterRoleBinding"},
		{configuration, namespaced, "", "ConfigMap Secret PersistentVolumeClaim PodTemplate"},
		{configuration, clusterScoped, "", "PersistentVolume Node"},
		{configuration, clusterScoped, "storage.k8s.io", "StorageClass CSIDriver CSINode VolumeAttachment VolumeAttributesClass"},
		{configuration, namespaced, "storage.k8s.io", "CSIStorageCapacity"},
		{configuration, clusterScoped, "networking.k8s.io", "IngressClass IPAddress ServiceCIDR"},
		{configuration, clusterScoped, "certificates.k8s.io", "CertificateSigningRequest ClusterTrustBundle"},
		{configuration, clusterScoped, "resource.k8s.io", "DeviceClass ResourceSlice"},
		{configuration, namespaced, "resource.k8s.io", "ResourceClaim ResourceClaimTemplate"},
		{configuration, namespaced, "coordination.k8s.io", "Lease"},
		{services, namespaced, "", "Service Endpoints"},
		{services, namespaced, "discovery.k8s.io", "EndpointSlice"},
		{services, namespaced, "policy", "PodDisruptionBudget"},
		{podOwners, namespaced, "", "Pod ReplicationController"},
		{podOwners, namespaced, "apps", "Deployment DaemonSet StatefulSet ReplicaSet"},
		{podOwners, namespaced, "batch", "Job CronJob"},
		{customResources, namespaced, "autoscaling", "HorizontalPodAutoscaler"},
		{customResources, namespaced, "networking.k8s.io", "Ingress"},
		{interceptors, clusterScoped, "apiregistration.k8s.io", "APIService"},
		{interceptors, clusterScoped, "admissionregistration.k8s.io", "MutatingWebhookConfiguration ValidatingWebhookConfiguration " +
			"ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding MutatingAdmissionPolicy MutatingAdmissionPolicyBinding"},
	} {
		for kind := range strings.FieldsSeq(row.kinds) {
			groupKind := schema.GroupKind{Group: row.group, Kind: kind}
			resource, _ := meta.UnsafeGuessKindToResource(groupKind.WithVersion(""))
			table.kinds[groupKind] = kindInfo{row.scope, row.stage}
			table.resources[resource.GroupResource()] = row.scope
		}
	}
	return table
}()

var (
	crdKind                = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	namespaceKind          = schema.GroupKind{Kind: "Namespace"}
	secretKind             = schema.GroupKind{Kind: "Secret"}
	configMapKind          = schema.GroupKind{Kind: "ConfigMap"}
	roleBindingKind        = schema.GroupKind{Group: rbacGroup, Kind: "RoleBinding"}
	clusterRoleBindingKind = schema.GroupKind{Group: rbacGroup, Kind: "ClusterRoleBinding"}
	deploymentKind         = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	daemonSetKind          = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	jobKind                = schema.GroupKind{Group: "batch", Kind: "Job"}
	podKind                = schema.GroupKind{Kind: "Pod"}
)

// workload describes a kind that has a pod spec.
type workload struct {
	// resource is the first part of a containerID.
	resource string
	podSpec  []string
	// typed returns an empty object to check the types of a manifest's fields against.
	typed func() any
}

var templateSpec = []string{"spec", "template", "spec"}

var workloads = map[schema.GroupKind]workload{
	deploymentKind:                       {"deployments", templateSpec, empty[appsv1.Deployment]},
	daemonSetKind:                        {"daemonsets", templateSpec, empty[appsv1.DaemonSet]},
	{Group: "apps", Kind: "StatefulSet"}: {"statefulsets", templateSpec, empty[appsv1.StatefulSet]},
	{Group: "apps", Kind: "ReplicaSet"}:  {"replicasets", templateSpec, empty[appsv1.ReplicaSet]},
	jobKind:                              {"jobs", templateSpec, empty[batchv1.Job]},
	{Group: "batch", Kind: "CronJob"}:    {"cronjobs", []string{"spec", "jobTemplate", "spec", "template", "spec"}, empty[batchv1.CronJob]},
	podKind:                              {"pods", []string{"spec"}, empty[corev1.Pod]},
}

func empty[T any]() any { return new(T) }

func isWorkloadResource(resource string) bool {
	for _, w := range workloads {
		if w.resource == resource {
			return true
		}
	}
	return false
}

// RestartField returns the path of the field, such as .spec.template, whose change replaces the pods of a kind.
func RestartField(kind schema.GroupKind) (path string, found bool) {
	switch w, found := workloads[kind]; {
	case kind == podKind:
		return ".spec", true
	case found && w.resource != "replicasets" && w.resource != "cronjobs":
		return ".spec.template", true
	default:
		return "", false
	}
}

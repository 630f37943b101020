package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

// defaultNamespace is OCM's, and the default of both CRDs that have an install namespace.
const defaultNamespace = "open-cluster-management-agent-addon"

// namespaces decides where objects go.
type namespaces struct {
	// forced is the config's agentInstallNamespace, which moves everything. It may be empty.
	forced string
	// fallback is for what names no namespace.
	fallback string
}

// of gives the namespace of something that has a scope and names a namespace, or none.
func (n namespaces) of(s scope, named string) string {
	if s == clusterScoped || s == unknownScope && named == "" {
		return ""
	}
	return cmp.Or(n.forced, named, n.fallback)
}

func (n namespaces) place(obj *unstructured.Unstructured, kind schema.GroupKind, s scope) error {
	namespace := n.of(s, obj.GetNamespace())
	if namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
		return fmt.Errorf("%q is not a valid namespace", namespace)
	}
	obj.SetNamespace(namespace)
	if kind == namespaceKind && n.forced != "" {
		obj.SetName(n.forced)
	}
	for _, subject := range serviceAccountSubjects(obj, kind) {
		// In a RoleBinding, a subject that names no namespace is in the binding's.
		if named := stringAt(subject, "namespace"); named != "" || n.forced != "" || kind == clusterRoleBindingKind {
			subject["namespace"] = n.of(namespaced, named)
		}
	}
	return nil
}

// mayLackNamespace says whether the fallback may reach a manifest, whatever its variables turn out to be.
func mayLackNamespace(obj *unstructured.Unstructured, kind schema.GroupKind, s scope) bool {
	mayBeEmpty := func(named string) bool { return named == "" || strings.HasPrefix(named, "{{") }
	return s != clusterScoped && mayBeEmpty(obj.GetNamespace()) ||
		kind == clusterRoleBindingKind && slices.ContainsFunc(serviceAccountSubjects(obj, kind), func(subject map[string]any) bool {
			return mayBeEmpty(stringAt(subject, "namespace"))
		})
}

func serviceAccountSubjects(obj *unstructured.Unstructured, kind schema.GroupKind) []map[string]any {
	if kind != roleBindingKind && kind != clusterRoleBindingKind {
		return nil
	}
	return slices.DeleteFunc(objectsAt(obj.Object, "subjects"), func(subject map[string]any) bool {
		return stringAt(subject, "kind") != "ServiceAccount"
	})
}

// agentNamespace is that of the first Deployment, else of the first DaemonSet, as in OCM; else of any other workload.
func (n namespaces) agentNamespace(objects []object) string {
	for _, is := range []func(object) bool{
		func(o object) bool { return o.kind == deploymentKind },
		func(o object) bool { return o.kind == daemonSetKind },
		func(o object) bool { return o.hasPods() && !o.isHook() },
		object.hasPods,
	} {
		if i := slices.IndexFunc(objects, is); i >= 0 {
			return objects[i].GetNamespace()
		}
	}
	return n.fallback
}

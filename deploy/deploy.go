// Package deploy holds the objects that install Wheelwright, and applies them.
package deploy

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	kyaml "sigs.k8s.io/yaml"
)

//go:embed agent crds hub
var files embed.FS

// HubRBAC returns what must exist for the hub to run as the ServiceAccount wheelwright-system/wheelwright-hub.
func HubRBAC() []*unstructured.Unstructured {
	objects := load("hub/namespaces.yaml", "hub/rbac.yaml", "hub/admin-api-rbac.yaml")
	role := hubRole(objects)
	installed := slices.Concat(Standalone(nil), EveryHub())
	for _, kind := range []string{crdKind, "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"} {
		role.Object["rules"] = append(role.Object["rules"].([]any), ruleToInstall(kind, installed))
	}
	return objects
}

func hubRole(objects []*unstructured.Unstructured) *unstructured.Unstructured {
	return objects[slices.IndexFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetKind() == "ClusterRole" })]
}

// HubRules returns what the hub's ClusterRole lets it do, but for installing.
func HubRules() []rbacv1.PolicyRule {
	var role rbacv1.ClusterRole
	utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(hubRole(load("hub/rbac.yaml")).Object, &role))
	return role.Rules
}

// ruleToInstall names each object of a kind. Names limit the right to create, too, when that is by server-side apply.
func ruleToInstall(kind string, objects []*unstructured.Unstructured) map[string]any {
	rule := map[string]any{"verbs": []any{"get", "create", "patch"}}
	var names []any
	for _, o := range objects {
		if o.GetKind() == kind {
			resource := resourceOf(o)
			rule["apiGroups"], rule["resources"] = []any{resource.Group}, []any{resource.Resource}
			names = append(names, o.GetName())
		}
	}
	rule["resourceNames"] = names
	return rule
}

// HubNamespaces returns the hub's own namespaces.
func HubNamespaces() []*unstructured.Unstructured { return load("hub/namespaces.yaml") }

// EveryHub returns what a hub of either profile installs.
func EveryHub() []*unstructured.Unstructured {
	return load("crds/wheelwright/*.yaml", "hub/addon-policies.yaml", "hub/agent-roles.yaml", "hub/user-roles.yaml")
}

// Standalone returns what a hub installs where there is no OCM. The policies come before the rights that they limit.
// Without a conversion, the addon API is served as v1alpha1 alone.
func Standalone(conversion *apiextensionsv1.CustomResourceConversion) []*unstructured.Unstructured {
	return slices.Concat(load("hub/policies.yaml", "crds/ocm/*.yaml"), addonCRDs(conversion), load("hub/cluster-roles.yaml"))
}

// AgentRBAC returns what must exist for the agent to run as the ServiceAccount wheelwright-agent/wheelwright-agent.
func AgentRBAC() []*unstructured.Unstructured { return load("agent/rbac.yaml", "crds/cluster/*.yaml") }

// AgentDeployment returns the Deployment of an image whose entry point is the agent.
func AgentDeployment(image string) *unstructured.Unstructured {
	deployment := load("agent/deployment.yaml")[0]
	containers, _, err := unstructured.NestedFieldNoCopy(deployment.Object, "spec", "template", "spec", "containers")
	utilruntime.Must(err)
	containers.([]any)[0].(map[string]any)["image"] = image
	return deployment
}

// Write writes objects as one file for kubectl.
func Write(out io.Writer, objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		text, err := kyaml.Marshal(object)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(out, "---\n%s", text); err != nil {
			return err
		}
	}
	return nil
}

// load panics on a bad file: they are part of the program.
func load(patterns ...string) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, pattern := range patterns {
		names, err := fs.Glob(files, pattern)
		utilruntime.Must(err)
		for _, name := range names {
			content, err := files.ReadFile(name)
			utilruntime.Must(err)
			objects = append(objects, decode(name, content)...)
		}
	}
	return objects
}

func decode(name string, content []byte) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(content))
	for {
		var object *unstructured.Unstructured
		switch err := decoder.Decode(&object); {
		case errors.Is(err, io.EOF):
			return objects
		case err != nil:
			panic(fmt.Errorf("deploy/%s: %w", name, err))
		case object != nil:
			delete(object.Object, "status")
			objects = append(objects, object)
		}
	}
}

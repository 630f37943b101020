package render

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/pkg/registration"
)

const (
	hubKubeconfigDir = "/managed/hub-kubeconfig"
	proxyCADir       = "/managed/proxy-ca"
	proxyCAKey       = "ca-bundle.crt"
)

// decorateAll gives every pod spec what the config and the registrations add, and returns the objects with the
// ConfigMaps that those pods need. It checks the size as it goes, as this is where a small config is multiplied.
func (p *pass) decorateAll(objects []object, agentNamespace string) ([]object, error) {
	needsCA := map[string]bool{}
	size := 0
	for _, o := range objects {
		// A workload that the addon only reads has no pod spec.
		if spec := objectAt(o.Object, workloads[o.kind].podSpec...); o.hasPods() && spec != nil {
			if err := p.decorate(o, spec, agentNamespace); err != nil {
				return nil, fmt.Errorf("%s: %w", title(o.Unstructured), err)
			}
			if namespace := o.GetNamespace(); len(p.config.spec.ProxyConfig.CABundle) > 0 && !needsCA[namespace] {
				needsCA[namespace] = true
				ca := p.proxyCA(namespace)
				objects, size = append(objects, ca), size+sizeOf(ca.Object)
			}
		}
		if size += sizeOf(o.Object); size > MaxBytes {
			return nil, errTooLarge
		}
	}
	return objects, nil
}

// decorate changes a pod spec in place, so that it keeps the fields of newer Kubernetes versions and gains no empty ones.
func (p *pass) decorate(o object, spec map[string]any, agentNamespace string) error {
	containers := objectsAt(spec, "containers")
	all := slices.Concat(objectsAt(spec, "initContainers"), containers)
	if len(all) > MaxContainers {
		return fmt.Errorf("the pod is over the limit of %d containers", MaxContainers)
	}
	for _, container := range all {
		if err := dropShadowedEnv(container); err != nil {
			return err
		}
		p.setImage(container)
		p.setResources(container, workloads[o.kind].resource+":"+o.GetName()+":"+stringAt(container, "name"))
	}
	for key, value := range p.config.placement {
		replace(spec, key, value)
	}

	setEnv(containers, p.env...)
	// The Secrets are only in the agent's namespace, and a pod elsewhere would wait for them for ever. OCM mounts them
	// in these two kinds regardless, and whoever has copied the Secrets there relies on it.
	if o.GetNamespace() == agentNamespace || o.kind == deploymentKind || o.kind == daemonSetKind {
		for _, entry := range p.template.spec.Registration {
			volume, dir, secret := p.credentials(entry)
			mount(spec, containers, dir, map[string]any{"name": volume, "secret": map[string]any{"secretName": secret}})
		}
	}

	setEnv(all, p.config.proxyEnv...)
	if len(p.config.proxyEnv) > 0 && len(p.config.spec.ProxyConfig.CABundle) > 0 {
		setEnv(all, corev1.EnvVar{Name: "CA_BUNDLE_FILE_PATH", Value: proxyCADir + "/" + proxyCAKey})
		mount(spec, all, proxyCADir, map[string]any{"name": "proxy-ca-bundle", "configMap": map[string]any{"name": p.proxyCAName()}})
	}
	return nil
}

func (p *pass) setImage(container map[string]any) {
	registries := p.config.spec.Registries
	if len(registries) == 0 {
		registries = p.bindings.cluster.Registries
	}
	if image := stringAt(container, "image"); image != "" {
		container["image"] = mirror(image, registries)
	}
}

func (p *pass) setResources(container map[string]any, containerID string) {
	for _, rule := range slices.Backward(p.config.resources) {
		if rule.containerID.MatchString(containerID) {
			replace(container, "resources", rule.resources)
			return
		}
	}
}

// credentials names a registration's volume, where it is mounted, and its Secret.
func (p *pass) credentials(entry addonv1alpha1.RegistrationSpec) (volume, dir, secret string) {
	if entry.Type == addonv1alpha1.RegistrationTypeKubeClient {
		return "hub-kubeconfig", hubKubeconfigDir, registration.SecretName(p.addon, registration.KubeClientSigner)
	}
	signer := strings.ReplaceAll(entry.CustomSigner.SignerName, "/", "-")
	volume = "cert-" + strings.ReplaceAll(signer, ".", "-")
	if len(volume) > validation.DNS1123LabelMaxLength {
		digest := sha256.Sum256([]byte(signer))
		volume = fmt.Sprintf("%.54s-%x", volume, digest[:4])
	}
	return volume, "/managed/" + signer, registration.SecretName(p.addon, entry.CustomSigner.SignerName)
}

func (p *pass) proxyCAName() string { return p.addon + "-proxy-ca" }

func (p *pass) proxyCA(namespace string) object {
	return object{&unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1",
		"kind":       configMapKind.Kind,
		"metadata":   map[string]any{"namespace": namespace, "name": p.proxyCAName()},
		"data":       map[string]any{proxyCAKey: string(p.config.spec.ProxyConfig.CABundle)},
	}}, configMapKind, configuration}
}

// replace sets a field to a copy of a value, or removes the field if the value is empty.
func replace(parent map[string]any, key string, value any) {
	if fields, isObject := value.(map[string]any); value == nil || isObject && len(fields) == 0 {
		delete(parent, key)
		return
	}
	parent[key] = runtime.DeepCopyJSONValue(value)
}

// dropShadowedEnv keeps the last of the variables that share a name. That is the one which a process sees, and
// server-side apply refuses a list with both.
func dropShadowedEnv(container map[string]any) error {
	env := objectsAt(container, "env")
	last := make(map[string]int, len(env))
	for i, entry := range env {
		last[stringAt(entry, "name")] = i
	}
	if len(last) == len(env) {
		return nil
	}
	var kept []any
	shadowed := map[string]bool{}
	for i, entry := range env {
		for _, rest := range strings.Split(stringAt(entry, "value"), "$(")[1:] {
			if name, _, _ := strings.Cut(rest, ")"); shadowed[name] {
				return fmt.Errorf("the container %q sets %s twice and uses the first value: give one another name", stringAt(container, "name"), name)
			}
		}
		name := stringAt(entry, "name")
		if shadowed[name] = last[name] != i; !shadowed[name] {
			kept = append(kept, entry)
		}
	}
	container["env"] = kept
	return nil
}

// setEnv appends variables. One that the container has already is replaced where it stands, as later ones may use it.
func setEnv(containers []map[string]any, variables ...corev1.EnvVar) {
	for _, container := range containers {
		for _, v := range variables {
			entry := map[string]any{"name": v.Name, "value": v.Value}
			if env, i := find(container, "env", "name", v.Name); i >= 0 {
				env[i] = entry
			} else {
				container["env"] = append(env, entry)
			}
		}
	}
}

// mount adds a volume and its mounts. A volume of that name, or a mount at that path, which the template has already stays.
func mount(spec map[string]any, containers []map[string]any, dir string, volume map[string]any) {
	name := stringAt(volume, "name")
	if volumes, i := find(spec, "volumes", "name", name); i < 0 {
		spec["volumes"] = append(volumes, volume)
	}
	for _, container := range containers {
		if mounts, i := find(container, "volumeMounts", "mountPath", dir); i < 0 {
			container["volumeMounts"] = append(mounts, map[string]any{"name": name, "mountPath": dir})
		}
	}
}

// find returns the list in a field, and the index of the item whose key has a value, or -1.
func find(parent map[string]any, field, key, value string) ([]any, int) {
	items, _ := parent[field].([]any)
	return items, slices.IndexFunc(items, func(item any) bool {
		obj, _ := item.(map[string]any)
		return obj[key] == value
	})
}

package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
)

// The built-in variables.
const (
	hubKubeconfigVariable    = "HUB_KUBECONFIG"
	clusterNameVariable      = "CLUSTER_NAME"
	installNamespaceVariable = "INSTALL_NAMESPACE"
)

// pass is one rendering of a release for one cluster.
type pass struct {
	*Release
	addon      string
	bindings   bindings
	namespaces namespaces
	// env holds the built-in variables, in OCM's order: another order would restart the pods of a hub that comes from OCM.
	env []corev1.EnvVar
}

// object is a rendered manifest.
type object struct {
	*unstructured.Unstructured
	kind  schema.GroupKind
	stage stage
}

// Render gives what one cluster runs. The same release and names give the same result, or the same error. A chart
// is rendered without the cluster, and with stand-ins for what it generates: see NeedsCluster.
func (r *Release) Render(addon, cluster string) (*Result, error) {
	if r.chart != nil {
		return r.previewChart(addon, cluster)
	}
	if err := r.checkNames(); err != nil {
		return nil, err
	}
	result, err := r.renderTemplate(addon, cluster)
	return result, r.withoutSecrets(err)
}

func (r *Release) renderTemplate(addon, cluster string) (*Result, error) {
	p, err := r.newPass(addon, cluster)
	if err != nil {
		return nil, err
	}
	objects := make([]object, len(r.template.manifests))
	for i, m := range r.template.manifests {
		if objects[i], err = p.instantiate(m); err != nil {
			return nil, fmt.Errorf("%s: %w", m.title, err)
		}
	}
	result := &Result{
		Namespace:        p.namespaces.agentNamespace(objects),
		DefaultNamespace: p.namespaces.fallback,
		Executor:         r.template.spec.AgentSpec.Executor,
		Registration:     r.template.spec.Registration,
		SecretValues:     r.secretValues(),
	}
	if objects, err = p.decorateAll(slices.Concat(objects, p.delivered(result.Namespace)), result.Namespace); err != nil {
		return nil, err
	}
	if err := cmp.Or(p.checkDistinct(objects), p.followRules(result)); err != nil {
		return nil, err
	}

	slices.SortStableFunc(objects, func(a, b object) int { return cmp.Compare(a.stage, b.stage) })
	for _, o := range objects {
		if o.isHook() {
			result.PreDelete = append(result.PreDelete, o.Unstructured)
		} else {
			result.Objects = append(result.Objects, o.Unstructured)
		}
	}
	return result, nil
}

func (r *Release) newPass(addon, cluster string) (*pass, error) {
	values, forced := cmp.Or(r.values, &clusterValues{}), r.config.spec.AgentInstallNamespace
	p := &pass{
		Release:    r,
		addon:      addon,
		bindings:   bindings{variables: map[string]string{}, cluster: values},
		namespaces: namespaces{forced: forced, fallback: cmp.Or(forced, values.InstallNamespace, defaultNamespace)},
	}
	variables := p.bindings.variables
	for name, value := range r.usedVariables {
		var err error
		if variables[name], err = value.fill(&p.bindings); err != nil {
			return nil, fmt.Errorf("AddOnDeploymentConfig: the variable %q: %w", name, err)
		}
	}
	if r.chart != nil {
		// A chart's pods get no variables of ours, so that they are as Helm would make them.
		p.namespaces.fallback = cmp.Or(r.chart.namespace, p.namespaces.fallback)
		variables[clusterNameVariable], variables[installNamespaceVariable] = cluster, p.namespaces.fallback
		return p, nil
	}
	// As in OCM, a config may override the path of the kubeconfig, but not the other two.
	if r.template.spec.Registration != nil {
		path, overridden := variables[hubKubeconfigVariable]
		if !overridden {
			path = hubKubeconfigDir + "/kubeconfig"
		}
		p.env = append(p.env, corev1.EnvVar{Name: hubKubeconfigVariable, Value: path})
	}
	p.env = append(p.env, corev1.EnvVar{Name: clusterNameVariable, Value: cluster})
	if forced != "" {
		p.env = append(p.env, corev1.EnvVar{Name: installNamespaceVariable, Value: forced})
	}
	for _, env := range p.env {
		variables[env.Name] = env.Value
	}
	return p, nil
}

// instantiate substitutes in a manifest, checks its types and puts it in its namespace.
func (p *pass) instantiate(m manifest) (object, error) {
	content, err := m.root.expand(&p.bindings)
	if err != nil {
		return object{}, err
	}
	info := p.template.kind(m.kind)
	o := object{&unstructured.Unstructured{Object: content.(map[string]any)}, m.kind, info.stage}
	if err := o.checkTypes(); err != nil {
		return object{}, err
	}
	return o, p.namespaces.place(o.Unstructured, m.kind, info.scope)
}

// checkTypes covers what rendering and applying read or change, since they would drop a field of the wrong type.
func (o object) checkTypes() error {
	if o.GetName() == "" {
		return errors.New("metadata.name must be a string that is not empty")
	}
	metadata := objectAt(o.Object, "metadata")
	if !isText(metadata["namespace"]) {
		return errors.New("metadata.namespace must be a string")
	}
	for _, key := range []string{"labels", "annotations"} {
		values, ok := metadata[key].(map[string]any)
		if metadata[key] != nil && (!ok || slices.ContainsFunc(slices.Collect(maps.Values(values)), func(v any) bool { return !isText(v) })) {
			return fmt.Errorf("metadata.%s must hold only strings", key)
		}
	}
	if !o.hasPods() {
		return nil
	}
	encoded, err := json.Marshal(o.Object)
	if err != nil {
		return withoutValues(err)
	}
	return decode(encoded, workloads[o.kind].typed())
}

func isText(value any) bool {
	_, ok := value.(string)
	return ok || value == nil
}

func (p *pass) checkDistinct(objects []object) error {
	type identity struct {
		kind            schema.GroupKind
		namespace, name string
	}
	seen := make(map[identity]bool, len(objects))
	for _, o := range objects {
		id := identity{o.kind, cmp.Or(o.GetNamespace(), p.namespaces.fallback), o.GetName()}
		if seen[id] && p.namespaces.forced != "" {
			return fmt.Errorf(`%s appears twice, with everything moved to the config's agentInstallNamespace (set it to "" to move nothing)`,
				title(o.Unstructured))
		}
		if seen[id] {
			return fmt.Errorf("%s appears twice", title(o.Unstructured))
		}
		seen[id] = true
	}
	return nil
}

func (o object) hasPods() bool {
	_, found := workloads[o.kind]
	return found
}

// isHook accepts the annotation's key as a label too, as OCM does, and the older label that OCM's API still names.
func (o object) isHook() bool {
	if o.kind != jobKind && o.kind != podKind {
		return false
	}
	labels := objectAt(o.Object, "metadata", "labels")
	_, annotated := objectAt(o.Object, "metadata", "annotations")[addonv1alpha1.AddonPreDeleteHookAnnotationKey]
	_, labelled := labels[addonv1alpha1.AddonPreDeleteHookAnnotationKey]
	_, oldLabel := labels[addonv1alpha1.AddonPreDeleteHookLabelKey]
	return annotated || labelled || oldLabel
}

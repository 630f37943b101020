package work

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/health"
	"github.com/wheelwright-ocm/wheelwright/pkg/render"
)

// ReleaseLabel is on each object whose feedback counts, and comes back with that feedback. An annotation would raise a
// Deployment's generation.
const ReleaseLabel = v1alpha1.GroupName + "/release"

var (
	namespaceKind  = schema.GroupKind{Kind: "Namespace"}
	secretKind     = schema.GroupKind{Kind: "Secret"}
	claimKind      = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	podKind        = schema.GroupKind{Kind: "Pod"}
	jobKind        = schema.GroupKind{Group: "batch", Kind: "Job"}
	deploymentKind = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	daemonSetKind  = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	crdKind        = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// ref identifies an object, whatever its version.
type ref struct{ group, kind, namespace, name string }

func refOf(m workv1.ManifestResourceMeta) ref { return ref{m.Group, m.Kind, m.Namespace, m.Name} }

func (r ref) String() string { return r.kind + " " + strings.TrimPrefix(r.namespace+"/"+r.name, "/") }

func (r ref) groupKind() schema.GroupKind { return schema.GroupKind{Group: r.group, Kind: r.kind} }

func (r ref) runsOnce() bool { return r.groupKind() == jobKind || r.groupKind() == podKind }

// holdsData says whether deleting the object takes others with it, or data.
func (r ref) holdsData() bool {
	return slices.Contains([]schema.GroupKind{namespaceKind, claimKind, crdKind}, r.groupKind())
}

// object is one manifest of a work, and what is needed to judge it.
type object struct {
	ref
	resource string
	// kept says that its manifest or its kind has it outlive the addon.
	kept bool
	// custom says that its kind is not one of Kubernetes' own, and defined that the release itself defines it.
	custom, defined bool
	// gated says that it has a Ready rule, and fixed that a klusterlet never changes it.
	gated, fixed bool
	// mark is what feedback on this release carries. It is empty if none is asked for.
	mark string
	// spec has those fields of the manifest's spec that judging needs and feedback cannot give.
	spec map[string]any

	// sum tells whether another addon wants the same of it.
	sum uint32

	raw    []byte
	config *workv1.ManifestConfigOption
}

func (o *object) identifier() workv1.ResourceIdentifier {
	return workv1.ResourceIdentifier{Group: o.group, Resource: o.resource, Namespace: o.namespace, Name: o.name}
}

func newObject(manifest *unstructured.Unstructured, kind resource, configs []workv1.ManifestConfigOption, mark string) (*object, error) {
	gvk, annotations := manifest.GroupVersionKind(), manifest.GetAnnotations()
	o := &object{
		ref:      ref{gvk.Group, gvk.Kind, manifest.GetNamespace(), manifest.GetName()},
		resource: kind.name,
		defined:  kind.defined,
		custom:   kind.defined || strings.Contains(gvk.Group, ".") && !strings.HasSuffix(gvk.Group, ".k8s.io"),
	}
	_, orphaned := annotations[addonv1alpha1.DeletionOrphanAnnotationKey]
	o.kept = orphaned || o.holdsData() && annotations[v1alpha1.DeleteAnnotation] != "true"

	config := o.configure(render.ConfigFor(configs, o.identifier()))
	if o.groupKind() == jobKind {
		// A klusterlet would run the Job again each time that it had expired.
		unstructured.RemoveNestedField(manifest.Object, "spec", "ttlSecondsAfterFinished")
	}
	if probes := o.probes(); len(probes) > 0 || o.gated {
		markPath, err := o.putMark(manifest, config.UpdateStrategy, mark)
		if err != nil {
			return nil, err
		}
		o.spec = specToJudge(manifest)
		config.FeedbackRules = append(slices.Clone(config.FeedbackRules), feedbackRule(markPath, probes))
		config.FeedbackScrapeType = workv1.FeedbackWatchType
	}
	if config.UpdateStrategy != nil || len(config.FeedbackRules)+len(config.ConditionRules) > 0 {
		o.config = new(config)
	}
	var err error
	o.raw, err = o.encode(manifest)
	o.sum = crc32.ChecksumIEEE(o.raw)
	return o, err
}

func (o *object) encode(manifest *unstructured.Unstructured) ([]byte, error) {
	raw, err := json.Marshal(manifest.Object)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be encoded as JSON", o.ref)
	}
	return raw, nil
}

// configure adapts what the template says of the object to the ways of a klusterlet.
func (o *object) configure(config workv1.ManifestConfigOption) workv1.ManifestConfigOption {
	config.ResourceIdentifier = o.identifier()
	// A klusterlet never again applies a work that has been complete, so no upgrade would reach it.
	config.ConditionRules = slices.DeleteFunc(slices.Clone(config.ConditionRules), func(r workv1.ConditionRule) bool { return r.Condition == workv1.ManifestComplete })
	o.gated = slices.ContainsFunc(config.ConditionRules, func(r workv1.ConditionRule) bool { return r.Condition == health.GateCondition })

	var strategy workv1.UpdateStrategyType
	if config.UpdateStrategy != nil {
		strategy = config.UpdateStrategy.Type
	}
	o.fixed = strategy == workv1.UpdateStrategyTypeCreateOnly || strategy == workv1.UpdateStrategyTypeReadOnly
	if o.runsOnce() && !o.fixed && strategy != workv1.UpdateStrategyTypeServerSideApply {
		// An update drops what the server has added to a Job or a Pod, and is refused even if the manifest is the same.
		config.UpdateStrategy = &workv1.UpdateStrategy{Type: workv1.UpdateStrategyTypeServerSideApply, ServerSideApply: &workv1.ServerSideApplyConfig{Force: true}}
	}
	return config
}

// putMark makes the object say which release it is of, and returns the JSON path to that.
func (o *object) putMark(manifest *unstructured.Unstructured, strategy *workv1.UpdateStrategy, mark string) (string, error) {
	if o.fixed {
		// No release changes it, so any feedback is on the current one.
		o.mark = o.name
		return ".metadata.name", nil
	}
	field := "labels"
	if strategy != nil && strategy.ServerSideApply != nil && len(strategy.ServerSideApply.IgnoreFields) > 0 {
		// Fields that are ignored OnSpokeChange are put back whenever the manifest changes, so the mark must not change by itself.
		raw, err := o.encode(manifest)
		if err != nil {
			return "", err
		}
		sum := sha256.Sum256(raw)
		mark = hex.EncodeToString(sum[:10])
		if slices.ContainsFunc(strategy.ServerSideApply.IgnoreFields, mayIgnoreLabels) {
			field = "annotations"
		}
	}
	o.mark = mark
	metadata, _ := manifest.Object["metadata"].(map[string]any)
	values, _ := metadata[field].(map[string]any)
	if values == nil {
		values = map[string]any{}
	}
	values[ReleaseLabel], metadata[field] = mark, values
	return ".metadata." + field + "." + strings.ReplaceAll(ReleaseLabel, ".", `\.`), nil
}

func mayIgnoreLabels(field workv1.IgnoreField) bool {
	return slices.ContainsFunc(slices.Concat(field.JSONPaths, field.JSONPointers, field.JQPathExpressions), func(path string) bool {
		return strings.Contains(path, "labels")
	})
}

func specToJudge(manifest *unstructured.Unstructured) map[string]any {
	all, _ := manifest.Object["spec"].(map[string]any)
	spec := map[string]any{}
	for _, field := range []string{"replicas", "updateStrategy", "paused", "progressDeadlineSeconds"} {
		if value := all[field]; value != nil {
			spec[field] = value
		}
	}
	return spec
}

// resources works out what a cluster calls each kind, which a work's rules have to name and only the cluster knows.
type resources struct {
	defined map[schema.GroupKind]string
	// named are the resources that the template's own rules name.
	named sets.Set[schema.GroupResource]
}

type resource struct {
	name    string
	defined bool
}

func newResources(result *render.Result) resources {
	r := resources{defined: map[schema.GroupKind]string{}, named: sets.New[schema.GroupResource]()}
	for _, obj := range result.Objects {
		if obj.GroupVersionKind().GroupKind() == crdKind {
			group, _, _ := unstructured.NestedString(obj.Object, "spec", "group")
			kind, _, _ := unstructured.NestedString(obj.Object, "spec", "names", "kind")
			r.defined[schema.GroupKind{Group: group, Kind: kind}], _, _ = unstructured.NestedString(obj.Object, "spec", "names", "plural")
		}
	}
	for _, config := range result.ManifestConfigs {
		r.named.Insert(schema.GroupResource{Group: config.ResourceIdentifier.Group, Resource: config.ResourceIdentifier.Resource})
	}
	return r
}

func (r resources) of(obj *unstructured.Unstructured) resource {
	gvk := obj.GroupVersionKind()
	if name, found := r.defined[gvk.GroupKind()]; found {
		return resource{name: name, defined: true}
	}
	singular := strings.ToLower(gvk.Kind)
	for _, name := range []string{singular + "s", singular + "es", singular} {
		if r.named.Has(schema.GroupResource{Group: gvk.Group, Resource: name}) {
			return resource{name: name}
		}
	}
	if strings.HasSuffix(singular, "ay") || strings.HasSuffix(singular, "ey") {
		// The library's guess would be "gatewaies".
		return resource{name: singular + "s"}
	}
	guess, _ := meta.UnsafeGuessKindToResource(gvk)
	return resource{name: guess.Resource}
}

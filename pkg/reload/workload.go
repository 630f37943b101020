package reload

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

// The kinds of workload that are not simply given a new pod template.
const (
	Job     = "Job"
	CronJob = "CronJob"
	Rollout = "Rollout"
)

// Kinds has the resource of each kind of workload.
var Kinds = map[string]schema.GroupVersionResource{
	"Deployment":  {Group: "apps", Version: "v1", Resource: "deployments"},
	"DaemonSet":   {Group: "apps", Version: "v1", Resource: "daemonsets"},
	"StatefulSet": {Group: "apps", Version: "v1", Resource: "statefulsets"},
	Job:           {Group: "batch", Version: "v1", Resource: "jobs"},
	CronJob:       {Group: "batch", Version: "v1", Resource: "cronjobs"},
	Rollout:       {Group: "argoproj.io", Version: "v1alpha1", Resource: "rollouts"},
}

// Workload is all that a decision needs of an object that runs pods.
type Workload struct {
	Kind, Namespace string
	// Problems are the faults in its annotations, each with what is done in its place.
	Problems []string

	rules map[string]rules
	// uses has the container that a source is first used by.
	uses           map[Source]string
	firstContainer string
	pause          time.Duration
	// unwilling is for a Job or a CronJob that has not opted in, and dormant for one that may not run while it is suspended.
	unwilling, dormant bool
	// restartAt is for a Rollout that restarts its pods in place.
	restartAt bool
	// released are the sources that restart it as part of a release.
	released []string
}

// Parse returns nil for an object that is not a workload.
func Parse(obj *unstructured.Unstructured) *Workload {
	gvk := obj.GroupVersionKind()
	if resource, known := Kinds[gvk.Kind]; !known || resource.Group != gvk.Group {
		return nil
	}
	w := &Workload{Kind: gvk.Kind, Namespace: obj.GetNamespace(), rules: map[string]rules{}, uses: map[Source]string{}}
	var template corev1.PodTemplateSpec
	field, _, _ := unstructured.NestedFieldNoCopy(obj.Object, templatePath(w.Kind)...)
	if fields, _ := field.(map[string]any); runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &template) != nil {
		w.Problems = append(w.Problems, "its pod template is malformed, so not all that it uses is known")
	}
	w.findUses(&template.Spec)

	own := obj.GetAnnotations()
	var problems []string
	for _, kind := range SourceKinds {
		w.rules[kind], problems = parseRules(kind, own, template.Annotations)
		w.Problems = append(w.Problems, problems...)
	}
	w.pause, problems = parsePause(own)
	w.Problems = slices.Concat(w.Problems, problems, unsupported(own, template.Annotations))
	w.released = splitList(own[releasedAnnotation])
	switch w.Kind {
	case Rollout:
		w.restartAt = own[strategyAnnotation] == "restart" || w.firstContainer == ""
	case Job, CronJob:
		suspended, _, _ := unstructured.NestedBool(obj.Object, "spec", "suspend")
		optIn := own[jobAnnotation]
		w.unwilling, w.dormant = optIn != "true" && optIn != evenIfSuspended, suspended && optIn != evenIfSuspended
		if w.unwilling && optIn != "" && optIn != "false" {
			w.Problems = append(w.Problems, fmt.Sprintf("%s: %.64q is not true, false or %s, and counts as false", jobAnnotation, optIn, evenIfSuspended))
		}
	}
	slices.Sort(w.Problems)
	w.Problems = slices.Compact(w.Problems)
	return w
}

func templatePath(kind string, below ...string) []string {
	if kind == CronJob {
		return append([]string{"spec", "jobTemplate", "spec", "template"}, below...)
	}
	return append([]string{"spec", "template"}, below...)
}

// findUses prefers a container that mounts a source to one that has it in its environment.
func (w *Workload) findUses(pod *corev1.PodSpec) {
	if len(pod.Containers) == 0 {
		return
	}
	w.firstContainer = pod.Containers[0].Name
	volumes := map[string][]Source{}
	for _, volume := range pod.Volumes {
		volumes[volume.Name] = sourcesIn(volume)
	}
	use := func(container string, sources []Source) {
		for _, source := range sources {
			if _, used := w.uses[source]; !used {
				w.uses[source] = container
			}
		}
	}
	for _, c := range pod.Containers {
		use(c.Name, mountedBy(c, volumes))
	}
	for _, c := range pod.Containers {
		use(c.Name, environmentOf(c))
	}
	for _, c := range pod.InitContainers {
		use(w.firstContainer, append(mountedBy(c, volumes), environmentOf(c)...))
	}
}

func sourcesIn(volume corev1.Volume) (sources []Source) {
	switch {
	case volume.ConfigMap != nil:
		return []Source{SourceOf(ConfigMap, volume.ConfigMap.Name)}
	case volume.Secret != nil:
		return []Source{SourceOf(Secret, volume.Secret.SecretName)}
	case volume.Projected != nil:
		for _, projection := range volume.Projected.Sources {
			if projection.ConfigMap != nil {
				sources = append(sources, SourceOf(ConfigMap, projection.ConfigMap.Name))
			}
			if projection.Secret != nil {
				sources = append(sources, SourceOf(Secret, projection.Secret.Name))
			}
		}
	}
	return sources
}

func mountedBy(c corev1.Container, volumes map[string][]Source) (sources []Source) {
	for _, mount := range c.VolumeMounts {
		sources = append(sources, volumes[mount.Name]...)
	}
	return sources
}

func environmentOf(c corev1.Container) (sources []Source) {
	for _, env := range c.Env {
		if from := env.ValueFrom; from != nil && from.ConfigMapKeyRef != nil {
			sources = append(sources, SourceOf(ConfigMap, from.ConfigMapKeyRef.Name))
		} else if from != nil && from.SecretKeyRef != nil {
			sources = append(sources, SourceOf(Secret, from.SecretKeyRef.Name))
		}
	}
	for _, from := range c.EnvFrom {
		if from.ConfigMapRef != nil {
			sources = append(sources, SourceOf(ConfigMap, from.ConfigMapRef.Name))
		} else if from.SecretRef != nil {
			sources = append(sources, SourceOf(Secret, from.SecretRef.Name))
		}
	}
	return sources
}

// Asks says whether any source of a kind could restart the workload.
func (w *Workload) Asks(kind string, o Options) bool {
	r := w.rules[kind]
	return !w.unwilling && (len(r.named) > 0 || r.byReference() || o.All && !r.optOut)
}

// AsksAtAll is Asks for either kind.
func (w *Workload) AsksAtAll(o Options) bool { return w.Asks(ConfigMap, o) || w.Asks(Secret, o) }

// Follows says whether the workload's record has the digest of a source. That is more than can restart it now, so that
// an annotation may change in the same write as the content.
func (w *Workload) Follows(source Source, o Options) bool {
	kind, name := source.Split()
	_, used := w.uses[source]
	r := w.rules[kind]
	return !w.unwilling && !slices.Contains(w.released, string(source)) && (used && (o.All || r.byReference()) || r.names(name))
}

// Followed returns, in order, the sources that the workload follows. It asks for those that exist only to match patterns.
func (w *Workload) Followed(o Options, existing func(kind string) []Source) []Source {
	sources := slices.Collect(maps.Keys(w.uses))
	for kind, r := range w.rules {
		for _, name := range r.named {
			if len(validation.IsDNS1123Subdomain(name)) == 0 {
				sources = append(sources, SourceOf(kind, name))
			}
		}
		if len(r.patterns) > 0 {
			sources = append(sources, existing(kind)...)
		}
	}
	sources = slices.DeleteFunc(sources, func(s Source) bool { return !w.Follows(s, o) })
	slices.Sort(sources)
	return slices.Compact(sources)
}

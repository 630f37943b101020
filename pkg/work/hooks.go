package work

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/admission"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/helm"
	"github.com/wheelwright-ocm/wheelwright/pkg/render"
)

// stageAnnotation is "v1 <the admission's mark> <event> <stage>", on the first work of a chart's hooks.
const stageAnnotation = v1alpha1.GroupName + "/hooks"

// Stage is how far a chart's hooks at one event have got. A klusterlet waits for nothing, so their works grow a stage
// at a time, a Job or a Pod, or all the hooks up to the next. The last stage takes the hooks out again, and is what says that
// they have succeeded.
type Stage struct {
	Event helm.Event
	Index int
}

// CheckHooks refuses the hooks that works cannot run.
func CheckHooks(hooks []helm.Hook) error {
	for _, h := range hooks {
		for rollback, upgrade := range map[helm.Event]helm.Event{helm.Rollback.Pre(): helm.Upgrade.Pre(), helm.Rollback.Post(): helm.Upgrade.Post()} {
			if slices.Contains(h.Events, rollback) && !slices.Contains(h.Events, upgrade) {
				return fmt.Errorf("%s %s is a hook for a rollback and not for an upgrade, which ManifestWorks do not tell apart: turn it off, or deliver the chart by Wheelwright's agent",
					h.Object.GetKind(), h.Object.GetName())
			}
		}
	}
	return nil
}

// Stages returns what each stage of an event adds to its works. An installation's begin with the chart's CRDs.
func Stages(result *render.Result, event helm.Event) (stages [][]helm.Hook) {
	hooks := helm.At(result.Hooks, event)
	if len(hooks) > 0 && len(result.CRDs) > 0 && event == helm.Install.Pre() {
		stages = append(stages, nil)
		for _, crd := range result.CRDs {
			stages[0] = append(stages[0], helm.Hook{Object: crd})
		}
	}
	for len(hooks) > 0 {
		end := slices.IndexFunc(hooks, helm.Hook.Runs)
		if end < 0 {
			end = len(hooks)
		}
		end = max(end, 1)
		stages, hooks = append(stages, hooks[:end]), hooks[end:]
	}
	if stages == nil {
		return nil
	}
	return append(stages, nil)
}

// Plan plans the works of the stage. It takes over the result's hooks.
func (s Stage) Plan(addon *addonv1alpha1.ManagedClusterAddOn, a admission.Admission, result *render.Result) (*Plan, error) {
	p := newPlan(addon, result)
	p.hooks = true
	var manifests []*unstructured.Unstructured
	var hooks []helm.Hook
	if stages := Stages(result, s.Event); s.Index < len(stages)-1 {
		hooks = slices.Concat(stages[:s.Index+1]...)
	}
	for _, hook := range hooks {
		// A Job that stayed would pass for the next one of its name.
		if !hook.OnSuccess && !hook.Runs() {
			render.Orphan(hook.Object)
		}
		manifests = append(manifests, hook.Object)
	}
	if err := p.fill(a, result, withNamespace(result, manifests), func(index int) string { return chartHookPrefix(addon.Name) + strconv.Itoa(index) }); err != nil {
		return nil, err
	}
	p.annotate(stageAnnotation, stagePrefix(a, s.Event)+strconv.Itoa(s.Index))
	return p, nil
}

func stagePrefix(a admission.Admission, event helm.Event) string {
	return fmt.Sprintf("v1 %s %s ", markOf(a), event)
}

// StageOf reads which of so many stages the works of hooks are at. If they are another run's, they must go first.
func StageOf(addon string, a admission.Admission, event helm.Event, stages int, live []*workv1.ManifestWork) (_ Stage, ours bool) {
	first := named(live, chartHookPrefix(addon)+"0")
	if first == nil || first.DeletionTimestamp != nil {
		return Stage{Event: event}, len(live) == 0
	}
	text, found := strings.CutPrefix(first.Annotations[stageAnnotation], stagePrefix(a, event))
	index, err := strconv.Atoi(text)
	return Stage{event, index}, found && err == nil && index >= 0 && index < stages
}

// RemovalHookFailed begins what either delivery says of a failed hook of a removal.
func RemovalHookFailed(event helm.Event) string {
	return fmt.Sprintf("a %s hook failed and will be retried (to go on without it, annotate the ManagedClusterAddOn with %s=true): ", event, v1alpha1.SkipHooksAnnotation)
}

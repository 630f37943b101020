package work

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/admission"
	"github.com/wheelwright-ocm/wheelwright/pkg/health"
	"github.com/wheelwright-ocm/wheelwright/pkg/render"
)

// defaultProgressDeadline is a Deployment's.
const defaultProgressDeadline = 600

var ready = health.Verdict{State: health.Ready, Serving: true}

// Finding is what the works say of a release.
type Finding struct {
	admission.Report
	// Applied says that the klusterlet has tried to apply all the works as they are planned.
	Applied bool
	// Recheck, if not zero, is how soon the finding changes even if no work does.
	Recheck time.Duration

	verdicts []health.Verdict
}

func (f *Finding) recheckAfter(delay time.Duration) { f.Recheck = min(delay, cmp.Or(f.Recheck, delay)) }

func waiting(about fmt.Stringer, what string) health.Verdict {
	return health.Verdict{State: health.Progressing, Serving: true, Message: fmt.Sprintf("%s: %s", about, what)}
}

func workRef(name string) ref { return ref{kind: "ManifestWork", name: name} }

const notApplied = "waiting for the klusterlet to apply it"

// Judge reads the works, which the klusterlet has had applied for about as long as age.
func (p *Plan) Judge(live []*workv1.ManifestWork, age time.Duration) Finding {
	f := Finding{Applied: true}
	for _, part := range p.parts {
		w := cmp.Or(named(live, part.name), &workv1.ManifestWork{})
		replaced := p.nextRerun(part, w).positions
		current := Current(w) && w.DeletionTimestamp == nil && w.Annotations[writtenAnnotation] == stamp(part.digest, w.Generation)
		switch {
		case len(replaced) > 0:
			f.verdicts = append(f.verdicts, waiting(part.objects[replaced[0]].ref, "it is being replaced"))
		case w.DeletionTimestamp != nil:
			f.verdicts = append(f.verdicts, waiting(workRef(part.name), "it is being deleted, and will be created again once it is gone"))
		case !current:
			f.verdicts = append(f.verdicts, waiting(workRef(part.name), notApplied))
		}
		f.Applied = f.Applied && current
		for i, o := range part.objects {
			m := cmp.Or(statusOf(w, o), &workv1.ManifestCondition{})
			verdict := p.judgeObject(&f, o, m, age)
			if !current || slices.Contains(replaced, i) {
				// All that the status can tell is whether the release before is still serving.
				verdict = health.Verdict{Serving: verdict.Serving}
			} else if obstacle := p.applyError(&f, o.ref, m); obstacle != "" {
				verdict.State, verdict.Message = health.Progressing, obstacle
			}
			f.verdicts = append(f.verdicts, verdict)
		}
	}
	return p.conclude(f)
}

func (p *Plan) conclude(f Finding) Finding {
	f.Health, f.verdicts = health.Worst(f.verdicts...), nil
	f.Health.Message, f.ApplyError = p.Redact(f.Health.Message), p.Redact(f.ApplyError)
	return f
}

// Redact masks the values of the release's Secrets in a message.
func (p *Plan) Redact(message string) string { return render.Redact(message, p.secrets) }

func (p *Plan) judgeObject(f *Finding, o *object, m *workv1.ManifestCondition, age time.Duration) health.Verdict {
	if len(m.Conditions) == 0 || meta.IsStatusConditionFalse(m.Conditions, workv1.ManifestAvailable) {
		return health.Missing(o.kind, o.namespace, o.name)
	}
	verdict := ready
	if p.hooks && !o.runsOnce() {
		return verdict
	}
	// If the cluster calls the kind something else, our rules are not its, and no feedback will come.
	if o.mark != "" && m.ResourceMeta.Resource == o.resource {
		values := feedback(m.StatusFeedbacks.Values)
		verdict = p.judgeFeedback(f, o, values, age)
		if !values.says(markProbe, o.mark) {
			verdict.State, verdict.Message = health.Progressing, o.String()+": waiting for the klusterlet to report on this release"
			return verdict
		}
	}
	if gate := meta.FindStatusCondition(m.Conditions, health.GateCondition); verdict.State == health.Ready && (o.gated || gate != nil) {
		condition := ptr.Deref(gate, metav1.Condition{})
		if o.groupKind() == secretKind {
			// A klusterlet's expression can quote the Secret.
			condition.Message = ""
		}
		return health.Gate(o.kind, o.namespace, o.name, condition)
	}
	return verdict
}

func (p *Plan) judgeFeedback(f *Finding, o *object, values feedback, age time.Duration) health.Verdict {
	if len(o.probes()) == 0 {
		return ready
	}
	var without string
	if o.groupKind() == deploymentKind && values.says("Progressing.reason", "ProgressDeadlineExceeded") {
		// The condition outlasts the release that earned it, and this one cannot have missed a deadline that is still ahead.
		seconds, set := o.spec["progressDeadlineSeconds"].(int64)
		if !set {
			seconds = defaultProgressDeadline
		}
		if left := time.Duration(seconds)*time.Second - age; left > 0 {
			without = "Progressing"
			f.recheckAfter(left)
		}
	}
	verdict := health.Judge(o.skeleton(values, without), nil)
	if p.hooks && verdict.State == health.Ready && !values.says("Complete.status", "True") && !values.says("status.phase", "Succeeded") {
		return waiting(o.ref, "it has not ended")
	}
	return verdict
}

var (
	// passing matches what a klusterlet says of a cluster that is busy or out of reach, or of objects whose turn has not come.
	passing = regexp.MustCompile(`the object has been modified|being terminated|object is being deleted|connection refused|connection reset|` +
		`[Tt]imeout|timed out|deadline exceeded|[Tt]oo many requests|unable to handle the request|failed calling webhook|etcdserver:|` +
		`already exists|serviceaccount "[^"]*" not found|waits for|not yet possible|is not established yet`)
	missingNamespace = regexp.MustCompile(`namespaces "([^"]+)" not found`)
	missingKind      = regexp.MustCompile(`doesn't have a resource type|could not find the requested resource|no matches for kind`)
	// dumpedValue matches a whole struct that the server quotes back, which would crowd the cause out of a message.
	dumpedValue = regexp.MustCompile(`(?s)Invalid value: [\w.\[\]]*[{\[].*[}\]]: `)
)

// applyError notes in the finding why an object could not be applied, and returns that even if it is expected to pass.
func (p *Plan) applyError(f *Finding, r ref, m *workv1.ManifestCondition) string {
	applied := meta.FindStatusCondition(m.Conditions, workv1.ManifestApplied)
	if applied == nil || applied.Status == metav1.ConditionTrue {
		return ""
	}
	cause, planned := strings.TrimPrefix(applied.Message, "Failed to apply manifest: "), p.index()
	// Wheelwright's agent names the object itself.
	cause = strings.TrimPrefix(cause, r.String()+": ")
	namespace := missingNamespace.FindStringSubmatch(cause)
	passes := passing.MatchString(cause) && !strings.Contains(cause, " is invalid: ") && !strings.Contains(cause, "denied the request") ||
		namespace != nil && planned[ref{kind: namespaceKind.Kind, name: namespace[1]}].object != nil ||
		missingKind.MatchString(cause) && planned[r].object != nil && planned[r].defined
	if r.groupKind() == secretKind && namespace == nil {
		cause = "the klusterlet cannot apply it; the cause may quote the Secret, so it is only in the ManifestWork's status"
	}
	message := r.String() + ": " + dumpedValue.ReplaceAllString(cause, "Invalid value: ")
	if !passes {
		f.ApplyError = cmp.Or(f.ApplyError, message)
	}
	return message
}

// JudgeAdopted reads works that OCM's addon manager wrote, from the feedback that it asked for.
func (p *Plan) JudgeAdopted(live []*workv1.ManifestWork) Finding {
	f, planned := Finding{Applied: true}, p.index()
	for _, w := range live {
		if !Current(w) {
			f.Applied, f.verdicts = false, append(f.verdicts, waiting(workRef(w.Name), notApplied))
			continue
		}
		for _, m := range w.Status.ResourceStatus.Manifests {
			r := refOf(m.ResourceMeta)
			verdict := judgeAsOCM(r, m, planned[r].object)
			if obstacle := p.applyError(&f, r, &m); obstacle != "" {
				verdict.State, verdict.Message = health.Progressing, obstacle
			}
			f.verdicts = append(f.verdicts, verdict)
		}
	}
	return p.conclude(f)
}

func judgeAsOCM(r ref, m workv1.ManifestCondition, planned *object) health.Verdict {
	if !meta.IsStatusConditionTrue(m.Conditions, workv1.ManifestAvailable) {
		return health.Missing(r.kind, r.namespace, r.name)
	}
	values := feedback(m.StatusFeedbacks.Values)
	var have, want int64
	switch r.groupKind() {
	case deploymentKind:
		// A count of zero is not fed back, so no pods at all look like no pods wanted.
		if have, want = values.number("ReadyReplicas"), values.number("Replicas"); want == 0 && (planned == nil || planned.spec["replicas"] != int64(0)) {
			want = 1
		}
	case daemonSetKind:
		have, want = values.number("NumberReady"), values.number("DesiredNumberScheduled")
	}
	if have >= want {
		return ready
	}
	return health.Verdict{State: health.Progressing, Serving: have > 0, Message: fmt.Sprintf("%s: %d/%d ready", r, have, want)}
}

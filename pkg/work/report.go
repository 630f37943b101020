package work

import (
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/pkg/admission"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/conditions"
	"github.com/wheelwright-ocm/wheelwright/pkg/health"
)

// Waits says whether the finding is neither a success nor a failure.
func (f Finding) Waits() bool { return f.ApplyError == "" && f.Health.State == health.Progressing }

// downTime is how long a release that has been ready may be without a ready pod before it has failed.
const downTime = 30 * time.Second

// Escalate makes a failure of a release that was ready and then went down for good. A pod without a readiness probe is
// ready for a moment before it crashes, and after that no feedback would ever show more than a wait.
func (f *Finding) Escalate(status *addonv1alpha1.ManagedClusterAddOnStatus, now time.Time) {
	available := meta.FindStatusCondition(status.Conditions, addonv1alpha1.ManagedClusterAddOnConditionAvailable)
	if !f.Applied || !f.Waits() || f.Health.Serving || !admission.ReadOutcome(status).Completed || available == nil || available.Status != metav1.ConditionFalse {
		return
	}
	if left := downTime - now.Sub(available.LastTransitionTime.Time); left > 0 {
		f.recheckAfter(left)
	} else {
		f.Health.State = health.Failed
	}
}

// WriteNews puts the finding into the status, unless it says too little that is new to be worth a write.
func (f Finding) WriteNews(status *addonv1alpha1.ManagedClusterAddOnStatus, now time.Time) {
	next := status.DeepCopy()
	f.Write(next, now)
	const applied, available = addonv1alpha1.ManagedClusterAddOnManifestApplied, addonv1alpha1.ManagedClusterAddOnConditionAvailable
	if !f.Applied && f.Waits() {
		// Nothing is known yet about the manifests, so what was last said of them stands.
		if last := meta.FindStatusCondition(status.Conditions, applied); last != nil {
			*meta.FindStatusCondition(next.Conditions, applied) = *last
		} else {
			meta.RemoveStatusCondition(&next.Conditions, applied)
		}
	}
	was, is := admission.ReadOutcome(status), admission.ReadOutcome(next)
	changed := func(conditionType string) bool {
		return conditions.Status(status.Conditions, conditionType) != conditions.Status(next.Conditions, conditionType)
	}
	switch {
	case is.State == health.Ready, changed(applied), changed(available):
	case was.State == health.Failed && f.Waits():
		// A failure stands until the release is ready, however hopeful it looks meanwhile.
		return
	case was.State == is.State && Alike(was.Message, is.Message):
		return
	}
	*status = *next
}

// Alike says whether two messages differ in nothing but their counts.
func Alike(a, b string) bool {
	return strings.Join(strings.FieldsFunc(a, unicode.IsDigit), "") == strings.Join(strings.FieldsFunc(b, unicode.IsDigit), "")
}

package admission

import (
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/pkg/common/conditions"
	"github.com/wheelwright-ocm/wheelwright/pkg/health"
)

const (
	// ConditionRemoved is the cluster's report on a removal.
	ConditionRemoved = "Removed"

	// ReasonNotReady on Degraded says that a release that had succeeded has something that is not ready.
	ReasonNotReady = "NotReady"
	// ReasonFailed on Degraded says that something is broken.
	ReasonFailed = "Failed"

	reasonRecovered = "Recovered"
	reasonRemoved   = "Removed"
	reasonRemoving  = "Removing"

	unreported = "progressing... waiting for the cluster to report"

	progressing = addonv1alpha1.ManagedClusterAddOnConditionProgressing
	degraded    = addonv1alpha1.ManagedClusterAddOnConditionDegraded
)

// Report is what a cluster, or the hub on its behalf, knows of the admitted release. It names no release: write it on
// condition of the resourceVersion that the admission was read from, which ties the two together.
type Report struct {
	// ApplyError says why the release could not be fetched, rendered or applied. Health.State is then not looked at.
	ApplyError string
	Health     health.Verdict
	// Stamps is nil if they are not known.
	Stamps *Stamps
}

// Write sets ManifestApplied, Available, Degraded and Progressing, and on success the last applied configs.
func (r Report) Write(status *addonv1alpha1.ManagedClusterAddOnStatus, now time.Time) {
	verdict := r.Health
	const applied = addonv1alpha1.ManagedClusterAddOnManifestApplied
	if r.ApplyError == "" {
		conditions.Set(&status.Conditions, now, applied, metav1.ConditionTrue, addonv1alpha1.AddonManifestAppliedReasonManifestsApplied, "The manifests are applied.")
	} else {
		conditions.Set(&status.Conditions, now, applied, metav1.ConditionFalse, addonv1alpha1.AddonManifestAppliedReasonManifestsApplyFailed, r.ApplyError)
		verdict.State, verdict.Message = health.Failed, r.ApplyError
	}

	const available = addonv1alpha1.ManagedClusterAddOnConditionAvailable
	// A release that could not be applied leaves the one before it running, and that one may well be serving.
	if verdict.State == health.Ready || verdict.Serving && (verdict.State == health.Progressing || r.ApplyError != "") {
		conditions.Set(&status.Conditions, now, available, metav1.ConditionTrue, addonv1alpha1.AddonAvailableReasonProbeAvailable, "The addon is available.")
	} else {
		conditions.Set(&status.Conditions, now, available, metav1.ConditionFalse, addonv1alpha1.AddonAvailableReasonProbeUnavailable, verdict.Message)
	}

	WriteProgress(status, verdict, now)
	r.Stamps.write(status, now)
	switch {
	case verdict.State == health.Failed:
		conditions.Set(&status.Conditions, now, degraded, metav1.ConditionTrue, ReasonFailed, verdict.Message)
	case verdict.State == health.Progressing && completed(status):
		conditions.Set(&status.Conditions, now, degraded, metav1.ConditionTrue, ReasonNotReady, verdict.Message)
	case meta.FindStatusCondition(status.Conditions, degraded) != nil:
		// It stays, so that its transition time tells a hub that was away that the soak was broken.
		conditions.Set(&status.Conditions, now, degraded, metav1.ConditionFalse, reasonRecovered, "Nothing is broken.")
	}
}

// WriteProgress sets Progressing alone, and on success the last applied configs. Completed stands until the next
// admission: trouble after that shows in Degraded and Available.
func WriteProgress(status *addonv1alpha1.ManagedClusterAddOnStatus, verdict health.Verdict, now time.Time) {
	switch {
	case verdict.State == health.Ready:
		conditions.Set(&status.Conditions, now, progressing, metav1.ConditionFalse, addonv1alpha1.ProgressingReasonCompleted, "completed with no errors.")
		for i, ref := range status.ConfigReferences {
			status.ConfigReferences[i].LastAppliedConfig = ref.DesiredConfig.DeepCopy()
		}
	case completed(status):
	case verdict.State == health.Failed:
		conditions.Set(&status.Conditions, now, progressing, metav1.ConditionFalse, addonv1alpha1.ProgressingReasonFailed, verdict.Message)
	default:
		conditions.Set(&status.Conditions, now, progressing, metav1.ConditionTrue, addonv1alpha1.ProgressingReasonProgressing, "progressing... "+verdict.Message)
	}
}

// ResetProgress voids the report on an earlier admission. It belongs in the same write as the new one.
func ResetProgress(status *addonv1alpha1.ManagedClusterAddOnStatus, now time.Time) {
	conditions.Set(&status.Conditions, now, progressing, metav1.ConditionTrue, addonv1alpha1.ProgressingReasonProgressing, unreported)
}

// Delivered says that the cluster has applied the release that it was admitted to, whether or not that is ready.
func Delivered(status *addonv1alpha1.ManagedClusterAddOnStatus) bool {
	progress := meta.FindStatusCondition(status.Conditions, progressing)
	return progress != nil && progress.Message != unreported &&
		meta.IsStatusConditionTrue(status.Conditions, addonv1alpha1.ManagedClusterAddOnManifestApplied)
}

// Outcome is the hub's reading of a report.
type Outcome struct {
	// Completed says that the admitted release has been ready at least once.
	Completed bool
	// State and Message are its health now.
	State   health.State
	Message string
}

// ReadOutcome reads the report on the current admission.
func ReadOutcome(status *addonv1alpha1.ManagedClusterAddOnStatus) Outcome {
	progress := meta.FindStatusCondition(status.Conditions, progressing)
	switch {
	case progress == nil:
		return Outcome{State: health.Progressing, Message: "the cluster has not reported"}
	case progress.Reason == addonv1alpha1.ProgressingReasonFailed:
		return Outcome{State: health.Failed, Message: progress.Message}
	case progress.Reason != addonv1alpha1.ProgressingReasonCompleted:
		return Outcome{State: health.Progressing, Message: progress.Message}
	}
	if c := meta.FindStatusCondition(status.Conditions, degraded); c != nil && c.Status == metav1.ConditionTrue {
		if c.Reason == ReasonFailed {
			return Outcome{Completed: true, State: health.Failed, Message: c.Message}
		}
		return Outcome{Completed: true, State: health.Progressing, Message: c.Message}
	}
	if c := meta.FindStatusCondition(status.Conditions, addonv1alpha1.ManagedClusterAddOnConditionAvailable); c != nil && c.Status != metav1.ConditionTrue {
		return Outcome{Completed: true, State: health.Progressing, Message: c.Message}
	}
	return Outcome{Completed: true}
}

// Witness changes whenever the addon's health does. It is made of the cluster's times, so it is only good for equality.
func Witness(status *addonv1alpha1.ManagedClusterAddOnStatus) string {
	var witness []byte
	for _, conditionType := range []string{addonv1alpha1.ManagedClusterAddOnConditionAvailable, degraded} {
		if c := meta.FindStatusCondition(status.Conditions, conditionType); c != nil {
			witness = strconv.AppendInt(witness, c.LastTransitionTime.Unix(), 36)
		}
	}
	return string(witness)
}

// WriteRemoving reports what a removal waits for.
func WriteRemoving(status *addonv1alpha1.ManagedClusterAddOnStatus, waitsFor string, now time.Time) {
	conditions.Set(&status.Conditions, now, ConditionRemoved, metav1.ConditionFalse, reasonRemoving, waitsFor)
}

// WriteRemoved reports that a removal is done, on which the hub lets the ManagedClusterAddOn go.
func WriteRemoved(status *addonv1alpha1.ManagedClusterAddOnStatus, now time.Time) {
	conditions.Set(&status.Conditions, now, ConditionRemoved, metav1.ConditionTrue, reasonRemoved, "The cluster no longer manages the addon.")
}

func completed(status *addonv1alpha1.ManagedClusterAddOnStatus) bool {
	c := meta.FindStatusCondition(status.Conditions, progressing)
	return c != nil && c.Reason == addonv1alpha1.ProgressingReasonCompleted
}

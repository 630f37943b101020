package registration

import (
	"cmp"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
)

// AddOnLeaseGrace is how long an addon counts as available after it has renewed its Lease.
const AddOnLeaseGrace = 5 * time.Minute

// AgentNamespace is where an addon has its credentials and its Lease on its cluster.
func AgentNamespace(addon *addonv1alpha1.ManagedClusterAddOn) string {
	//nolint:staticcheck // An addon whose manager sets no status.namespace has only this.
	return cmp.Or(addon.Status.Namespace, addon.Spec.InstallNamespace, "open-cluster-management-agent-addon")
}

// Pulse is what has been seen of one addon's Lease.
type Pulse struct {
	exists bool
	// renewTime is by the addon's clock, and seen by the observer's.
	renewTime, seen time.Time
}

// Judge takes note of the Lease, which may be nil, and returns the addon's Available condition and for how long that
// holds without a renewal. Zero means until the Lease changes.
func (p *Pulse) Judge(addon *addonv1alpha1.ManagedClusterAddOn, lease *coordinationv1.Lease, now time.Time) (metav1.Condition, time.Duration) {
	const available = addonv1alpha1.ManagedClusterAddOnConditionAvailable
	if lease == nil {
		*p = Pulse{}
		return metav1.Condition{Type: available, Status: metav1.ConditionUnknown, Reason: addonv1alpha1.AddonAvailableReasonLeaseLeaseNotFound,
			Message: "There is no Lease " + AgentNamespace(addon) + "/" + addon.Name + " on the cluster."}, 0
	}
	renewTime := cmp.Or(lease.Spec.RenewTime, &metav1.MicroTime{}).Time
	renewed := !renewTime.Equal(p.renewTime)
	if !p.exists {
		// No renewal has been seen. The last verdict stands, so that a restart changes nothing, or else the addon's clock is believed.
		renewed = now.Sub(renewTime) < AddOnLeaseGrace
		if last := meta.FindStatusCondition(addon.Status.Conditions, available); last != nil && last.Status == metav1.ConditionTrue {
			renewed = true
		} else if last != nil && last.Reason == addonv1alpha1.AddonAvailableReasonLeaseUpdateStopped {
			renewed = false
		}
	}
	p.exists, p.renewTime = true, renewTime
	if renewed {
		p.seen = now
	}
	if since := now.Sub(p.seen); since < AddOnLeaseGrace {
		return metav1.Condition{Type: available, Status: metav1.ConditionTrue, Reason: addonv1alpha1.AddonAvailableReasonLeaseLeaseUpdated,
			Message: "The addon renews its Lease."}, AddOnLeaseGrace - since
	}
	return metav1.Condition{Type: available, Status: metav1.ConditionFalse, Reason: addonv1alpha1.AddonAvailableReasonLeaseUpdateStopped,
		Message: "The addon has stopped renewing its Lease."}, 0
}

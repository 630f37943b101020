package admission

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/pkg/common/conditions"
)

// ConditionHandover is the agent's word on an addon that it is to take over from ManifestWorks. It is there only meanwhile.
const ConditionHandover = "Handover"

func preparedMessage(release string) string {
	return "The agent is ready to run release " + release + ", and waits for the klusterlet to let go of the addon's ManifestWorks."
}

// WritePrepared reports that the agent has stored a release and knows which objects are its, or what keeps it from that.
func WritePrepared(status *addonv1alpha1.ManagedClusterAddOnStatus, release string, obstacle error, now time.Time) {
	if obstacle != nil {
		conditions.Set(&status.Conditions, now, ConditionHandover, metav1.ConditionFalse, "AgentNotPrepared",
			"The addon stays on its ManifestWorks, because the agent cannot take it over: "+obstacle.Error())
		return
	}
	conditions.Set(&status.Conditions, now, ConditionHandover, metav1.ConditionTrue, "AgentPrepared", preparedMessage(release))
}

// Prepared says whether the agent has reported that it can take over this very release.
func Prepared(status *addonv1alpha1.ManagedClusterAddOnStatus, release string) bool {
	c := meta.FindStatusCondition(status.Conditions, ConditionHandover)
	return c != nil && c.Status == metav1.ConditionTrue && c.Message == preparedMessage(release)
}

// EndHandover takes the agent's word back.
func EndHandover(status *addonv1alpha1.ManagedClusterAddOnStatus) {
	meta.RemoveStatusCondition(&status.Conditions, ConditionHandover)
}

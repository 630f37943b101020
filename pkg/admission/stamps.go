package admission

import (
	"maps"
	"regexp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
)

const (
	// ConditionConfigReloaded lists the workloads that a change of their ConfigMaps or Secrets has restarted.
	ConditionConfigReloaded = "ConfigReloaded"
	// reasonStamps is also the version of the message's format.
	reasonStamps = "StampsV1"

	maxStampBytes = 16 << 10
)

// Stamps are what releases have put in workloads' pod templates to restart them, by "Kind namespace/name". They are in
// the status because the hub must write the same into works when a cluster goes back to those, agent or no agent.
type Stamps map[string]string

func (s *Stamps) write(status *addonv1alpha1.ManagedClusterAddOnStatus, now time.Time) {
	if s == nil {
		return
	}
	var message []byte
	for _, workload := range slices.Sorted(maps.Keys(*s)) {
		if entry := workload + "=" + (*s)[workload] + "\n"; len(message)+len(entry) <= maxStampBytes {
			message = append(message, entry...)
		}
	}
	if len(message) == 0 {
		meta.RemoveStatusCondition(&status.Conditions, ConditionConfigReloaded)
		return
	}
	meta.SetStatusCondition(&status.Conditions, metav1.Condition{
		Type: ConditionConfigReloaded, Status: metav1.ConditionTrue, Reason: reasonStamps,
		Message: string(message[:len(message)-1]), LastTransitionTime: metav1.NewTime(now).Rfc3339Copy(),
	})
}

var stampEntry = regexp.MustCompile(`(?m)^(.+)=([0-9a-f]{1,64})$`)

// ReadStamps reads those of the last report.
func ReadStamps(status *addonv1alpha1.ManagedClusterAddOnStatus) Stamps {
	stamps := Stamps{}
	if c := meta.FindStatusCondition(status.Conditions, ConditionConfigReloaded); c != nil && c.Reason == reasonStamps {
		for _, entry := range stampEntry.FindAllStringSubmatch(c.Message, -1) {
			stamps[entry[1]] = entry[2]
		}
	}
	return stamps
}

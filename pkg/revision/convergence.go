package revision

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/admission"
	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/health"
	"github.com/wheelwright-ocm/wheelwright/pkg/rollout"
)

// Convergence says how far each cluster of a forecast is from the revision that it is to run.
func (l Log) Convergence(addon string, forecast rollout.Forecast) []adminv1alpha1.ClusterConvergence {
	numbers, latest := map[string]int64{}, l.LastChange(addon)
	giving := func(release string) int64 {
		if _, known := numbers[release]; !known {
			numbers[release] = l.Giving(addon, release)
		}
		return numbers[release]
	}
	all := make([]adminv1alpha1.ClusterConvergence, 0, len(forecast.Clusters))
	for _, o := range forecast.Clusters {
		c := adminv1alpha1.ClusterConvergence{Cluster: o.Cluster, Placement: o.Placement}
		if o.Effect != rollout.Removed && o.Target != nil {
			// A release with configs that only the addon's own manager can read is in no revision.
			c.Desired = cmp.Or(giving(o.Target.ID), latest)
		}
		var delivered, healthy bool
		if o.Install != nil && o.Install.Admission != nil {
			current, outcome := o.Effect == rollout.Stays && o.Problem == "", admission.ReadOutcome(&o.Install.Status)
			if c.Admitted = giving(o.Install.Admission.Base); c.Admitted == 0 && current {
				c.Admitted = c.Desired
			}
			delivered, healthy, c.Message = current && admission.Delivered(&o.Install.Status), outcome.State == health.Ready, outcome.Message
		}
		c.Delivered, c.Healthy, c.Converged = statusOf(delivered), statusOf(healthy), statusOf(delivered && healthy)
		switch {
		case !o.Online:
			c.Delivered, c.Healthy, c.Converged, c.Message = metav1.ConditionUnknown, metav1.ConditionUnknown, metav1.ConditionUnknown, "it cannot be reached"
		case o.Problem != "":
			c.Message = o.Problem
		case o.Effect == rollout.Removed:
			c.Message = "the addon is to be removed"
		case o.Effect != rollout.Stays:
			c.Message = "it waits to be given the release"
		}
		all = append(all, c)
	}
	return all
}

func statusOf(holds bool) metav1.ConditionStatus {
	if holds {
		return metav1.ConditionTrue
	}
	return metav1.ConditionFalse
}

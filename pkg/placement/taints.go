package placement

import (
	"fmt"
	"math"
	"time"

	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
)

// maxTolerationSeconds is the most that a time.Duration holds: nearly three centuries.
const maxTolerationSeconds = math.MaxInt64 / int64(time.Second)

// deadlines tells whether moments have passed, and notes the first that has not: the plan may change then.
type deadlines struct{ now, next time.Time }

func (d *deadlines) passed(moment time.Time) bool {
	if !moment.After(d.now) {
		return true
	}
	if d.next.IsZero() || moment.Before(d.next) {
		d.next = moment
	}
	return false
}

func checkTolerations(tolerations []clusterv1beta1.Toleration) error {
	for i, toleration := range tolerations {
		exists := toleration.Operator == clusterv1beta1.TolerationOpExists
		switch {
		case !exists && toleration.Operator != clusterv1beta1.TolerationOpEqual && toleration.Operator != "":
			return fmt.Errorf("spec.tolerations[%d].operator must be Equal or Exists, not %q", i, toleration.Operator)
		case !exists && toleration.Key == "":
			return fmt.Errorf("spec.tolerations[%d] has no key, so its operator must be Exists", i)
		case exists && toleration.Value != "":
			return fmt.Errorf("spec.tolerations[%d] has the operator Exists, so it must have no value", i)
		}
	}
	return nil
}

// judgeTaints says whether a cluster's taints bar it from the placement, or only put it behind all others.
func (p *Policy) judgeTaints(taints []clusterv1.Taint, selected bool, clock *deadlines) (barred, avoided bool) {
	for _, taint := range taints {
		switch {
		case p.tolerates(taint, clock):
		case taint.Effect == clusterv1.TaintEffectPreferNoSelect:
			avoided = true
		case taint.Effect == clusterv1.TaintEffectNoSelectIfNew && selected:
		default:
			return true, false
		}
	}
	return false, avoided
}

func (p *Policy) tolerates(taint clusterv1.Taint, clock *deadlines) bool {
	for _, toleration := range p.placement.Spec.Tolerations {
		if toleration.Key != "" && toleration.Key != taint.Key ||
			toleration.Effect != "" && toleration.Effect != taint.Effect ||
			toleration.Operator != clusterv1beta1.TolerationOpExists && toleration.Value != taint.Value {
			continue
		}
		// A taint that has no time yet has not begun to use up the toleration.
		if toleration.TolerationSeconds == nil || taint.Effect == clusterv1.TaintEffectNoSelectIfNew || taint.TimeAdded.IsZero() {
			return true
		}
		seconds := min(max(*toleration.TolerationSeconds, 0), maxTolerationSeconds)
		if !clock.passed(taint.TimeAdded.Add(time.Duration(seconds) * time.Second)) {
			return true
		}
	}
	return false
}

package rollout

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1alpha1 "open-cluster-management.io/api/cluster/v1alpha1"
)

// Strategy is OCM's rollout strategy, checked and with its defaults filled in.
type Strategy struct {
	Type clusterv1alpha1.RolloutType
	// Concurrency counts for Progressive alone.
	Concurrency intstr.IntOrString
	MaxFailures intstr.IntOrString
	Soak        time.Duration
	// Deadline is zero when there is none.
	Deadline  time.Duration
	Mandatory []clusterv1alpha1.MandatoryDecisionGroup
}

var unlimited = intstr.FromString("100%")

// ParseStrategy checks a strategy. groupSize is the placement's clustersPerDecisionGroup, the default concurrency.
func ParseStrategy(spec clusterv1alpha1.RolloutStrategy, groupSize intstr.IntOrString) (Strategy, error) {
	s := Strategy{Type: cmp.Or(spec.Type, clusterv1alpha1.All), Concurrency: unlimited}
	if stray := straySettings(s.Type, spec); stray != "" {
		return s, fmt.Errorf("rolloutStrategy has %s settings, but its type is %s: correct the type, or remove them", stray, s.Type)
	}
	var config clusterv1alpha1.RolloutConfig
	switch {
	case s.Type == clusterv1alpha1.All && spec.All != nil:
		config = spec.All.RolloutConfig
		config.MinSuccessTime.Duration = 0
	case s.Type == clusterv1alpha1.Progressive:
		progressive := cmp.Or(spec.Progressive, &clusterv1alpha1.RolloutProgressive{})
		config, s.Mandatory = progressive.RolloutConfig, progressive.MandatoryDecisionGroups.MandatoryDecisionGroups
		s.Concurrency = cmp.Or(progressive.MaxConcurrency, groupSize, unlimited)
	case s.Type == clusterv1alpha1.ProgressivePerGroup && spec.ProgressivePerGroup != nil:
		config, s.Mandatory = spec.ProgressivePerGroup.RolloutConfig, spec.ProgressivePerGroup.MandatoryDecisionGroups.MandatoryDecisionGroups
	}
	s.MaxFailures, s.Soak = config.MaxFailures, config.MinSuccessTime.Duration

	if deadline := config.ProgressDeadline; deadline != "" && deadline != "None" {
		var err error
		if s.Deadline, err = time.ParseDuration(deadline); err != nil || s.Deadline <= 0 {
			return s, fmt.Errorf("progressDeadline %q is neither None nor a positive duration such as 10m", deadline)
		}
	}
	if s.Soak < 0 {
		return s, fmt.Errorf("minSuccessTime %s is negative", s.Soak)
	}
	if scale(s.Concurrency, 100) <= 0 {
		return s, fmt.Errorf("maxConcurrency %q is neither a positive number nor a percentage such as 10%%", s.Concurrency.String())
	}
	if scale(s.MaxFailures, 100) < 0 {
		return s, fmt.Errorf("maxFailures %q is neither a number nor a percentage such as 10%%", s.MaxFailures.String())
	}
	return s, nil
}

// straySettings finds pacing that was written for another type when the type has none of its own. The type defaults to
// All, so a forgotten one looks like this, and must not send a release everywhere at once.
func straySettings(rolloutType clusterv1alpha1.RolloutType, spec clusterv1alpha1.RolloutStrategy) string {
	switch {
	case rolloutType == clusterv1alpha1.All && spec.All != nil,
		rolloutType == clusterv1alpha1.Progressive && spec.Progressive != nil,
		rolloutType == clusterv1alpha1.ProgressivePerGroup && spec.ProgressivePerGroup != nil:
		return ""
	case spec.Progressive != nil:
		return "progressive"
	case spec.ProgressivePerGroup != nil:
		return "progressivePerGroup"
	default:
		return ""
	}
}

// scale turns a count or a percentage into a count, rounding up as OCM does. It is negative for a malformed one.
func scale(value intstr.IntOrString, total int) int {
	// OCM's schema lets a count be quoted.
	if value.Type == intstr.String {
		value = intstr.Parse(value.StrVal)
	}
	n, err := intstr.GetScaledValueFromIntOrPercent(&value, total, true)
	if err != nil {
		return -1
	}
	return n
}

func mandates(m clusterv1alpha1.MandatoryDecisionGroup, g GroupID) bool {
	if m.GroupName != "" {
		return m.GroupName == g.Name
	}
	return m.GroupIndex == g.Index
}

// Mandates says whether a group goes first and tolerates no failure.
func (s Strategy) Mandates(g GroupID) bool {
	for _, m := range s.Mandatory {
		if mandates(m, g) {
			return true
		}
	}
	return false
}

// compareGroups is the order in which groups take a release.
func (s Strategy) compareGroups(a, b GroupID) int {
	rank := func(g GroupID) int {
		if s.Mandates(g) {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Index, b.Index), cmp.Compare(a.Name, b.Name))
}

package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1alpha1 "open-cluster-management.io/api/cluster/v1alpha1"
)

// Pace is how fast a placement takes a release. A zero field leaves that setting as it is.
type Pace struct {
	MaxConcurrency string
	Deadline       time.Duration
}

// DefaultPace is that of a new placement.
var DefaultPace = Pace{MaxConcurrency: "10%", Deadline: 10 * time.Minute}

// Check refuses, by the name of its flag, a value that is zero or out of range.
func (p Pace) Check() error {
	concurrency := intstr.Parse(p.MaxConcurrency)
	switch n, err := intstr.GetScaledValueFromIntOrPercent(&concurrency, 100, true); {
	case err != nil || n < 1 || concurrency.Type == intstr.String && n > 100:
		return fmt.Errorf("--max-concurrency must be a positive number, or from 1%% to 100%%, not %q", p.MaxConcurrency)
	case p.Deadline < time.Second:
		return errors.New("--deadline must be at least 1s")
	}
	return nil
}

// ProgressDeadline is the deadline in one unit, as OCM's schema wants it.
func (p Pace) ProgressDeadline() string {
	return fmt.Sprintf("%ds", p.Deadline/time.Second)
}

// set changes a placement's strategy. Only a progressive one has a concurrency, and takes over the settings of the type before.
func (p Pace) set(placement map[string]any) {
	if p == (Pace{}) {
		return
	}
	strategy := child(placement, "rolloutStrategy")
	rolloutType, _ := strategy["type"].(string)
	rolloutType = cmp.Or(rolloutType, string(clusterv1alpha1.All))
	section := strings.ToLower(rolloutType[:1]) + rolloutType[1:]
	settings := child(strategy, section)
	if p.Deadline != 0 {
		settings["progressDeadline"] = p.ProgressDeadline()
	}
	if p.MaxConcurrency != "" {
		delete(strategy, section)
		strategy["type"], strategy["progressive"] = string(clusterv1alpha1.Progressive), settings
		settings["maxConcurrency"] = p.MaxConcurrency
		if count := intstr.Parse(p.MaxConcurrency); count.Type == intstr.Int {
			settings["maxConcurrency"] = int64(count.IntVal)
		}
	}
}

// ParsePlacements reads the values of --placement.
func ParsePlacements(values []string) ([]addonv1alpha1.PlacementRef, error) {
	var refs []addonv1alpha1.PlacementRef
	for _, value := range values {
		namespace, name, _ := strings.Cut(value, "/")
		if namespace == "" || name == "" {
			return nil, fmt.Errorf("--placement must be NAMESPACE/NAME, not %q", value)
		}
		refs = append(refs, addonv1alpha1.PlacementRef{Namespace: namespace, Name: name})
	}
	return refs, nil
}

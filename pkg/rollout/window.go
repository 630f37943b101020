package rollout

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // The hub may run where there is no time zone database.

	"github.com/robfig/cron/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

// window is a maintenance window as it stands at the time of a decision.
type window struct {
	clusters labels.Selector
	// opens is when it opened, if it is open, and otherwise when it next will.
	opens time.Time
}

func parseWindows(specs []v1alpha1.Window, now time.Time) ([]window, error) {
	var windows []window
	for i, spec := range specs {
		zone, err := time.LoadLocation(spec.TimeZone)
		if err != nil || spec.TimeZone == "Local" {
			return nil, fmt.Errorf("windows[%d].timeZone %q is not an IANA name such as Europe/Berlin", i, spec.TimeZone)
		}
		// The parser would take a time zone here too, and panics on one with no schedule after it.
		if strings.Contains(spec.Cron, "=") || strings.HasPrefix(spec.Cron, "@every") {
			return nil, fmt.Errorf("windows[%d].cron %q must be five fields, with the time zone in timeZone", i, spec.Cron)
		}
		schedule, err := cron.ParseStandard(spec.Cron)
		if err != nil {
			return nil, fmt.Errorf("windows[%d].cron %q: %w", i, spec.Cron, err)
		}
		w := window{opens: schedule.Next(now.Add(-spec.Duration.Duration).In(zone))}
		if w.opens.IsZero() {
			return nil, fmt.Errorf("windows[%d].cron %q never comes", i, spec.Cron)
		}
		if w.clusters, err = metav1.LabelSelectorAsSelector(&spec.ClusterSelector); err != nil {
			return nil, fmt.Errorf("windows[%d].clusterSelector: %w", i, err)
		}
		windows = append(windows, w)
	}
	return windows, nil
}

// awaitWindow holds a cluster that some window selects while none of those is open.
func (p *pass) awaitWindow(m *member) *problem {
	var next time.Time
	for _, w := range p.windows {
		if w.clusters.Matches(labels.Set(m.cluster.Labels)) && (next.IsZero() || w.opens.Before(next)) {
			next = w.opens
		}
	}
	if p.reached(next) {
		return nil
	}
	return &problem{ReasonWindow, "its next window opens at " + next.Format(time.RFC3339)}
}

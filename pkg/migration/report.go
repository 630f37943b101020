// Package migration works out what Wheelwright would do differently on a hub that OCM's addon manager has run.
package migration

import (
	"slices"
)

// Effect is a kind of difference.
type Effect string

const (
	// Refused is something that Wheelwright would not roll out. What runs keeps running.
	Refused Effect = "Refused"
	// Uninstalled is an addon that would leave a cluster after the swap.
	Uninstalled Effect = "Uninstalled"
	// Delivered is an addon that would be installed or upgraded after the swap, without waiting for a change.
	Delivered Effect = "Delivered"
	// Added, Removed and Changed are what the addon's next change would do to an object, besides what that change asks for.
	Added   Effect = "Added"
	Removed Effect = "Removed"
	Changed Effect = "Changed"
)

// Difference is one way in which Wheelwright would depart from what is on the hub.
type Difference struct {
	Addon  string `json:"addon"`
	Effect Effect `json:"effect"`
	Object string `json:"object,omitempty"`
	Field  string `json:"field,omitempty"`
	// Live and Planned are the field's values as JSON. An absent one is empty, and a Secret's is hidden.
	Live         string `json:"live,omitempty"`
	Planned      string `json:"planned,omitempty"`
	RestartsPods bool   `json:"restartsPods"`
	Message      string `json:"message,omitempty"`
}

// Finding is a difference and the clusters that have it. One about a whole placement has none.
type Finding struct {
	Difference
	Clusters []string `json:"clusters,omitempty"`
}

// Report gathers the differences of a hub. The zero value is ready for use.
type Report struct {
	// Compared counts the pairs of addon and cluster whose works were compared.
	Compared int
	clusters map[Difference][]string
}

func (r *Report) add(d Difference, clusters ...string) {
	if r.clusters == nil {
		r.clusters = map[Difference][]string{}
	}
	r.clusters[d] = append(r.clusters[d], clusters...)
}

// Findings returns each difference once, in a stable order.
func (r *Report) Findings() []Finding {
	findings := make([]Finding, 0, len(r.clusters))
	for d, clusters := range r.clusters {
		findings = append(findings, Finding{d, slices.Compact(slices.Sorted(slices.Values(clusters)))})
	}
	slices.SortFunc(findings, func(a, b Finding) int {
		return slices.Compare(a.key(), b.key())
	})
	return findings
}

func (d Difference) key() []string {
	return []string{d.Addon, d.Object, d.Field, string(d.Effect), d.Message, d.Live, d.Planned}
}

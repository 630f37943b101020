package revision

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	adminv1alpha1 "github.com/wheelwright-ocm/wheelwright/pkg/apis/admin/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/rollout"
)

// manyClusters is from how many on a release that goes to all of a placement at once earns a warning.
const manyClusters = 3

// Impact sums a forecast up. from and to are what people call the addon's versions, and may be empty.
func Impact(addon, from, to string, f rollout.Forecast) (impact adminv1alpha1.Impact, warnings []string) {
	impact.AddOn = addon
	for _, o := range f.Clusters {
		switch o.Effect {
		case rollout.Installed:
			impact.Installed = append(impact.Installed, o.Cluster)
		case rollout.Changed:
			impact.Changed = append(impact.Changed, o.Cluster)
		case rollout.Removed:
			impact.Removed = append(impact.Removed, o.Cluster)
		}
	}
	for _, names := range [][]string{impact.Installed, impact.Changed, impact.Removed} {
		slices.Sort(names)
	}
	offline := len(impact.Installed) + len(impact.Changed)
	for _, wave := range f.Waves {
		offline -= len(wave.Clusters)
		impact.Waves = append(impact.Waves, adminv1alpha1.Wave{Placement: wave.Placement, Group: wave.Group, Clusters: wave.Clusters})
		if wave.Whole && len(wave.Clusters) >= manyClusters {
			remedy := "give placement " + wave.Placement + " a Progressive rolloutStrategy with a maxConcurrency"
			if wave.Placement == "" {
				remedy = "install it by placements"
			}
			warnings = append(warnings, fmt.Sprintf("%s goes to %d clusters at once: to pace it, %s", addon, len(wave.Clusters), remedy))
		}
	}
	for _, hold := range f.Holds {
		warnings = append(warnings, addon+": "+hold)
	}

	var parts []string
	switch n := len(impact.Changed); {
	case n > 0 && from != to && from != "" && to != "":
		parts = append(parts, fmt.Sprintf("%s → %s on %s", from, to, Count(n, "cluster")))
	case n > 0:
		parts = append(parts, "changes on "+Count(n, "cluster"))
	}
	if n := len(impact.Installed); n > 0 {
		if len(parts) > 0 {
			to = ""
		}
		parts = append(parts, strings.TrimSpace(to+" is installed on "+Count(n, "cluster")))
	}
	if n := len(impact.Removed); n > 0 {
		parts = append(parts, "is removed from "+Count(n, "cluster"))
	}
	impact.Summary = addon + " " + cmp.Or(strings.Join(parts, " and "), "changes no cluster")
	if len(f.Waves) > 0 {
		impact.Summary += ": " + describeWaves(f.Waves)
	}
	if offline > 0 {
		impact.Summary += fmt.Sprintf(" (%d offline)", offline)
	}
	return impact, warnings
}

// describeWaves names a wave that is a whole named group, and counts the others.
func describeWaves(waves []rollout.Wave) string {
	var placements, steps []string
	unnamed := 0
	for i, wave := range waves {
		shares := func(j int) bool {
			return j >= 0 && j < len(waves) && waves[j].Placement == wave.Placement && waves[j].Group == wave.Group
		}
		named, last := wave.Group != "" && !shares(i-1) && !shares(i+1), i+1 == len(waves) || waves[i+1].Placement != wave.Placement
		if !named {
			unnamed++
		}
		if unnamed > 0 && (named || last) {
			steps, unnamed = append(steps, Count(unnamed, "wave")), 0
		}
		if named {
			steps = append(steps, fmt.Sprintf("%s (%d)", wave.Group, len(wave.Clusters)))
		}
		if !last {
			continue
		}
		text := strings.Join(steps, ", then ")
		if steps = nil; waves[0].Placement != waves[len(waves)-1].Placement {
			text = wave.Placement + " in " + text
		}
		placements = append(placements, text)
	}
	return strings.Join(placements, "; ")
}

// Count is as in "1 cluster" and "2 clusters".
func Count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

// VersionName is what people call a release: its chart's version, its template's version label, or what that one's name
// adds to the addon's.
func (s State) VersionName(addon string, release *v1alpha1.Release) string {
	name := release.Chart().Version
	for _, config := range release.Configs {
		if ref, _ := ConfigRef(config.AddOnConfig); config.ConfigGroupResource == v1alpha1.TemplateResource && s[ref] != nil {
			name = cmp.Or(s[ref].Label("app.kubernetes.io/version"), strings.TrimPrefix(strings.TrimPrefix(ref.Name, addon), "-"))
		}
	}
	return name
}

// Describe is the summary of a change that came with none.
func Describe(changes []Change) string {
	const named = 3
	var parts []string
	if writes := (&Record{Changes: changes}).Writes(); len(writes) > 0 {
		changes = writes
	}
	for _, c := range slices.Backward(changes[max(0, len(changes)-named):]) {
		parts = append(parts, strings.ToLower(string(c.Op))+" "+c.Ref.String())
	}
	if len(changes) > named {
		parts = append(parts, fmt.Sprintf("and %d more", len(changes)-named))
	}
	return strings.Join(parts, ", ")
}

package helm

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/Masterminds/semver/v3"
)

const (
	// maxMemoryBytes keeps a Memory within what annotations may hold.
	maxMemoryBytes = 128 << 10
	maxArchives    = 32
	archiveIDSize  = 12
)

// Memory is what one cluster's release of a chart hands on to the next. It is secret.
type Memory struct {
	Generated Generated `json:"generated,omitempty"`
	// Chart and Version are those of the newest crds/ that the cluster has had, and Archives are the ones of that
	// version that it has had, in order.
	Chart    string   `json:"chart,omitempty"`
	Version  string   `json:"version,omitempty"`
	Archives []string `json:"archives,omitempty"`
}

// HasNewerCRDs says whether the chart's crds/ would be a step back.
func (m Memory) HasNewerCRDs(c *Chart) bool {
	had, hadErr := semver.NewVersion(m.Version)
	offered, offeredErr := semver.NewVersion(c.Version)
	if m.Chart != c.Name || hadErr != nil || offeredErr != nil {
		return false
	}
	// A chart in Git often changes while its version does not.
	i := slices.Index(m.Archives, c.digest[:archiveIDSize])
	return had.GreaterThan(offered) || i >= 0 && i < len(m.Archives)-1
}

// WithNewerCRDs is for a cluster whose past is not known: it keeps the CRDs that it has until a newer chart comes.
func (m Memory) WithNewerCRDs() Memory {
	m.Archives = append(slices.Clip(m.Archives), "unknown")
	return m
}

// After returns the memory once a render has been added. What that did not use is kept while there is room, for a rollback.
func (m Memory) After(c *Chart, output *Output) (Memory, error) {
	if id := c.digest[:archiveIDSize]; len(output.CRDs) > 0 && !m.HasNewerCRDs(c) && !slices.Contains(m.Archives, id) {
		if m.Chart != c.Name || m.Version != c.Version {
			m.Chart, m.Version, m.Archives = c.Name, c.Version, nil
		}
		m.Archives = slices.Concat(m.Archives[max(0, len(m.Archives)-maxArchives+1):], []string{id})
	}

	inUse, all := map[string]bool{}, maps.Clone(output.Generated)
	for _, d := range output.Generated {
		inUse[string(d.Value)] = true
	}
	for key, d := range m.Generated {
		if _, replaced := all[key]; !replaced && !inUse[string(d.Value)] {
			if all == nil {
				all = Generated{}
			}
			all[key] = d
		}
	}
	for _, m.Generated = range []Generated{all, output.Generated} {
		if encoded, err := json.Marshal(m); err != nil || len(encoded) <= maxMemoryBytes {
			return m, err
		}
	}
	return m, &Error{Message: fmt.Sprintf("the chart is over the limit of %d KiB of generated values", maxMemoryBytes>>10)}
}

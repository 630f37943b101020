package work

import (
	"fmt"
	"testing"

	"github.com/wheelwright-ocm/wheelwright/pkg/reload"
)

func TestAWorkThatRestartsAWorkloadWaitsForTheWorksWithItsSources(t *testing.T) {
	plan := func(release string, size int) *Plan {
		stamped := fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: agent, namespace: ns},
  spec: {template: {metadata: {annotations: {%s: %s}}}}}`, reload.StampAnnotation, release)
		return planOf(t, release, "{}", namespace, configMap("a", size), configMap("b", 300_000), stamped)
	}
	first, second := plan("one", 300_000), plan("two", 300_001)
	sources := applied(t, written(t, first)[0], nil)
	workload := applied(t, written(t, first, sources)[0], nil)

	same(t, "the first steps", []string{"write 0", "wait 1"}, opsOf(second.Steps(list(sources, workload))))
	sources = written(t, second, sources, workload)[0]
	same(t, "until the klusterlet has applied the sources", []string{"wait 1"}, opsOf(second.Steps(list(sources, workload))))
	same(t, "after that", []string{"write 1"}, opsOf(second.Steps(list(applied(t, sources, nil), workload))))
}

package revision

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

// store makes entries from YAML, and reads them back.
type store struct {
	*testing.T
	contents map[string]json.RawMessage
}

func newStore(t *testing.T) *store { return &store{t, map[string]json.RawMessage{}} }

func (s *store) object(text string) *unstructured.Unstructured {
	s.Helper()
	object := &unstructured.Unstructured{}
	s.must(yaml.Unmarshal([]byte("{apiVersion: v1, "+text+"}"), object))
	return object
}

func (s *store) entry(text string) *Entry {
	s.Helper()
	e, content, err := Digest(s.object(text), func(c v1alpha1.Snapshot) string { return fmt.Sprintf("%x", sha256.Sum256(c.Content)) })
	s.must(err)
	s.contents[e.Content] = content.Content
	return e
}

func (s *store) state(texts ...string) State {
	state := State{}
	for _, text := range texts {
		e := s.entry(text)
		state[e.Ref] = e
	}
	return state
}

func (s *store) put(state State, text string) { state.Put(s.entry(text), MarksOf(s.object(text))) }

func (s *store) read(e *Entry) (*unstructured.Unstructured, error) {
	return e.Object(s.contents[e.Content])
}

func (s *store) must(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (s *store) equal(want, got any) {
	if s.Helper(); cmp.Diff(want, got) != "" {
		s.Fatalf("(-want +got):\n%s", cmp.Diff(want, got))
	}
}

func addon(name, template string) string {
	return fmt.Sprintf(`kind: ClusterManagementAddOn, metadata: {name: %s}, spec: {
		supportedConfigs: [{group: addon.open-cluster-management.io, resource: addontemplates, defaultConfig: {name: %s}}],
		installStrategy: {type: Placements, placements: [{namespace: fleet, name: all}]}}`, name, template)
}

func template(name, manifests string) string {
	return fmt.Sprintf("kind: AddOnTemplate, metadata: {name: %s}, spec: {addonName: a, agentSpec: {workload: {manifests: [%s]}}}", name, manifests)
}

func policy(metadata, spec string) string {
	return fmt.Sprintf("kind: AddOnPolicy, metadata: {name: a, %s}, spec: {onFailure: Halt, %s}", metadata, spec)
}

func described(changes []Change) []string {
	var all []string
	for _, c := range changes {
		all = append(all, fmt.Sprint(c.Op, " ", c.Ref))
	}
	return all
}

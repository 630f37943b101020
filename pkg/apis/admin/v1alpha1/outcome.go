package v1alpha1

import wheelwright "github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"

// Result is what became of a request that was not refused.
type Result string

// The results.
const (
	Published Result = "published"
	Replayed  Result = "replayed"
	Unchanged Result = "unchanged"
	DryRun    Result = "dry-run"
)

// Outcome answers a request.
type Outcome struct {
	Result Result `json:"result"`
	// Revision is the one that was published or replayed, and otherwise the head.
	Revision int64 `json:"revision"`
	// Base is the revision that the change was made from. Give it as Expect to publish just what a dry run showed.
	Base int64 `json:"base"`
	// Checksum is that of the resulting state.
	Checksum string `json:"checksum"`
	// Phase and Message are the revision's. The hub answers once it is no longer pending, or after a few seconds.
	Phase   wheelwright.RevisionPhase `json:"phase,omitempty"`
	Message string                    `json:"message,omitempty"`
	// Diff is empty if the request changes nothing.
	Diff []ObjectDiff `json:"diff"`
	// Impact has an entry for each addon that the change reaches, by name. A replay's entries have only the name.
	Impact []Impact `json:"impact"`
	// ClusterDiff is the diff of the rendered manifests of the request's Cluster.
	ClusterDiff []ObjectDiff `json:"clusterDiff,omitempty"`
	// Warnings say what is allowed but easy to regret.
	Warnings []string `json:"warnings,omitempty"`
}

// ObjectDiff is how one object changes.
type ObjectDiff struct {
	wheelwright.ObjectRef `json:",inline"`
	// Op is Create, Update or Delete; Track for an object that exists and comes into use; Pin for a rollback that leaves the object alone.
	Op wheelwright.ChangeOp `json:"op"`
	// Replaces is the name of the config whose place this one takes. Fields are then the differences from that one.
	Replaces string      `json:"replaces,omitempty"`
	Fields   []FieldDiff `json:"fields,omitempty"`
}

// OpPin is the Op of an object that stays as it is, while clusters go back to what it was.
const OpPin wheelwright.ChangeOp = "Pin"

// Hidden stands in for a secret value.
const Hidden = "(hidden)"

// FieldDiff is one field's change. The values are YAML, may have many lines, and are empty where the field is absent.
type FieldDiff struct {
	// Path is as in spec.template.spec.containers[name=agent].image, and empty for a whole object.
	Path   string `json:"path"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// Impact is what a change does to one addon's clusters.
type Impact struct {
	AddOn string `json:"addon"`
	// Summary is for people, as in "cert-manager 1.14 → 1.15 on 212 clusters: canary (4), then 3 waves".
	Summary string `json:"summary,omitempty"`
	// Installed, Changed and Removed name clusters.
	Installed []string `json:"installed,omitempty"`
	Changed   []string `json:"changed,omitempty"`
	Removed   []string `json:"removed,omitempty"`
	// Waves hold the clusters that are installed or changed, placement by placement, if none fails. Offline ones are in none.
	Waves []Wave `json:"waves,omitempty"`
	// Restarts are the workloads whose pods are replaced, as in "Deployment monitoring/agent".
	Restarts []string `json:"restarts,omitempty"`
}

// Wave is clusters that take a release together.
type Wave struct {
	Placement string `json:"placement,omitempty"`
	// Group is the decision group's name, if the wave is of one that has a name.
	Group    string   `json:"group,omitempty"`
	Clusters []string `json:"clusters"`
}

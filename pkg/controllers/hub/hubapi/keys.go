package hubapi

import "github.com/wheelwright-ocm/wheelwright/pkg/admission"

// Keys are the hub's keys, one for each purpose. They stay the same for as long as the hub exists.
type Keys struct {
	// Seal seals admissions.
	Seal admission.Key
	// SnapshotName keys the digests that name snapshots.
	SnapshotName []byte
	// SecretHash keys the specHash of a Secret.
	SecretHash []byte
}

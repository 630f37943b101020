package reload

import (
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/render"
)

const (
	// RecordAnnotation, on a workload, is its Record of the sources that change on the cluster.
	RecordAnnotation = v1alpha1.GroupName + "/reload"
	recordFormat     = 1

	// restartAllowance is how long after a restart pods are expected to come and go.
	restartAllowance = 5 * time.Minute
)

// Record is what one decision hands on to the next.
type Record struct {
	// Key and Patterns identify what the digests were made with, and what picked the sources.
	Key      string `json:"key,omitempty"`
	Patterns string `json:"patterns,omitempty"`
	// Sources has the digests of what the pods were started with. That of a source that did not exist is empty.
	Sources map[Source]string `json:"sources,omitempty"`
	// Passed are those that would not have restarted it, which their deletion leaves no other trace of.
	Passed []Source `json:"passed,omitempty"`
	// PendingSince is when a change was first seen that waits for the pause period.
	PendingSince time.Time `json:"pendingSince,omitzero"`

	// Stamp is what the last restart put in the pod template, with its Cause and its time.
	Stamp string    `json:"stamp,omitempty"`
	Cause string    `json:"cause,omitempty"`
	At    time.Time `json:"at,omitzero"`
}

type storedRecord struct {
	Format int `json:"format"`
	Record
}

// Encode returns the value of RecordAnnotation.
func (r Record) Encode() string {
	// Strings and times of our own always encode.
	encoded, _ := json.Marshal(storedRecord{recordFormat, r})
	return string(encoded)
}

// ReadRecord is zero for a workload that has none.
func ReadRecord(workload metav1.Object) (Record, error) {
	text := workload.GetAnnotations()[RecordAnnotation]
	if text == "" {
		return Record{}, nil
	}
	var stored storedRecord
	if json.Unmarshal([]byte(text), &stored) != nil {
		return Record{}, fmt.Errorf("the annotation %s is malformed: remove it to start afresh", RecordAnnotation)
	}
	if err := render.CheckFormat(stored.Format, recordFormat); err != nil {
		return Record{}, fmt.Errorf("the annotation %s: %w", RecordAnnotation, err)
	}
	return stored.Record, nil
}

// Restarting returns for how much longer a workload's unready pods are put down to its last reload, if that is positive.
func Restarting(workload metav1.Object, now time.Time) time.Duration {
	// A record that cannot be read excuses nothing.
	record, _ := ReadRecord(workload)
	if record.At.After(now) {
		return 0
	}
	return record.At.Add(restartAllowance).Sub(now)
}

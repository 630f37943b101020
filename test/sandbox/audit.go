package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

const auditLog = "audit.log"

// Reviews are questions, although their verb is create.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- level: None
  resources: [{group: authentication.k8s.io}, {group: authorization.k8s.io}]
- level: Metadata
  verbs: [create, update, patch, delete, deletecollection]
`

// Write is a request to change something, whether or not it succeeded or made a difference.
type Write struct {
	// Time is when the API server received it.
	Time                  time.Time
	User, Verb            string
	Resource, Subresource string
	Namespace, Name       string
	Code                  int
	DryRun                bool
}

func (w Write) String() string {
	return fmt.Sprintf("%s %s %s %s %s: %d", w.Time.Format("15:04:05.000"), w.User, w.Verb,
		strings.TrimSuffix(w.Resource+"/"+w.Subresource, "/"), strings.TrimPrefix(w.Namespace+"/"+w.Name, "/"), w.Code)
}

func (c *Cluster) auditFlags() ([]string, error) {
	policy := c.file("audit-policy.yaml")
	// The size, in megabytes, is such that the log is never rotated away from under Writes.
	flags := []string{"--audit-policy-file=" + policy, "--audit-log-path=" + c.file(auditLog), "--audit-log-maxsize=1000000"}
	return flags, os.WriteFile(policy, []byte(auditPolicy), 0o600)
}

// Writes returns the writes that the API server has finished since it first started, in that order. A write may reach a
// watch a moment before it is listed here.
func (c *Cluster) Writes() ([]Write, error) {
	log, err := os.Open(c.file(auditLog))
	if err != nil {
		return nil, fmt.Errorf("%s needs the Audit option: %w", c.Name, err)
	}
	defer log.Close()
	var writes []Write
	for decoder := json.NewDecoder(log); ; {
		var event auditv1.Event
		switch err := decoder.Decode(&event); {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF): // The last line may be half written.
			return writes, nil
		case err != nil:
			return nil, fmt.Errorf("reading %s: %w", log.Name(), err)
		case event.ObjectRef == nil || event.ResponseStatus == nil:
			continue
		}
		writes = append(writes, Write{
			Time: event.RequestReceivedTimestamp.Time, User: event.User.Username, Verb: event.Verb,
			Resource: event.ObjectRef.Resource, Subresource: event.ObjectRef.Subresource,
			Namespace: event.ObjectRef.Namespace, Name: event.ObjectRef.Name,
			Code: int(event.ResponseStatus.Code), DryRun: strings.Contains(event.RequestURI, "dryRun="),
		})
	}
}

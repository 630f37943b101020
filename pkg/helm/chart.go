// Package helm runs Helm's loader and engine on charts that nobody vouches for.
//
// Neither can be cancelled or bounded, so they run in a worker: this program again, which this package's init diverts.
package helm

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

// Limits of loading or rendering a chart once.
const (
	maxProcessorTime = 10 * time.Second
	maxMemory        = 512 << 20
	// maxOutput bounds the rendered text.
	maxOutput  = 32 << 20
	maxLookups = 1000
)

// Chart is an archive that has been checked. It never changes.
type Chart struct {
	// Name and Version are those of its Chart.yaml.
	Name, Version string
	// UsesKubeVersion is false if the cluster's version cannot change what it renders.
	UsesKubeVersion bool

	archive []byte
	digest  string
}

// Request is all that a render depends on, bar the chart and what it looks up.
type Request struct {
	Name, Namespace string
	// Values is a JSON object.
	Values json.RawMessage
	// KubeVersion is empty if it is not known.
	KubeVersion string
	// APIs are the cluster's, as GROUP/VERSION and GROUP/VERSION/KIND. Without them, the stable ones of KubeVersion are assumed.
	APIs []string
	// Revision is 1 for an installation.
	Revision int
	// Install, if it identifies one addon on one cluster, lets a Render without a lookup be cached for that one alone.
	Install string
}

// Output is a rendered chart. The caller owns it.
type Output struct {
	// CRDs are the objects in crds/.
	CRDs    []*unstructured.Unstructured `json:"crds,omitempty"`
	Objects []*unstructured.Unstructured `json:"objects,omitempty"`
	Hooks   []Hook                       `json:"hooks,omitempty"`
	// Generated is what the templates drew at random or from the clock.
	Generated Generated `json:"generated,omitempty"`
	// LookedUp says that the templates read the cluster.
	LookedUp bool `json:"lookedUp,omitempty"`
}

// Lookup reads an object, or a list if the name is empty. It returns nil for what does not exist.
type Lookup func(ctx context.Context, apiVersion, kind, namespace, name string) (map[string]any, error)

// Error is why a chart cannot be loaded or rendered. It quotes no value.
type Error struct {
	Message string
	// Uncertain says that the render lacked something of a real cluster, on which it may well succeed.
	Uncertain bool
	// OverLimit says that it took too much time or memory.
	OverLimit bool
}

func (e *Error) Error() string { return e.Message }

// Load checks an archive.
func Load(archive []byte) (*Chart, error) {
	if len(archive) > v1alpha1.MaxChartBytes {
		return nil, errArchiveTooLarge
	}
	c := &Chart{archive: archive, digest: fmt.Sprintf("%x", sha256.Sum256(archive))}
	return c, c.askOnce(context.Background(), job{}, c)
}

// Preview renders without a cluster, and with stand-ins for generated values. Equal requests share one render.
func (c *Chart) Preview(ctx context.Context, request Request) (*Output, error) {
	output := &Output{}
	return output, c.askOnce(ctx, job{Request: &request, StandIns: true}, output)
}

// Render renders for one cluster, which has had the known values generated for it. The lookup may be nil.
func (c *Chart) Render(ctx context.Context, request Request, known Generated, lookup Lookup) (*Output, error) {
	render := func(known Generated) (*Output, error) {
		output, j := &Output{}, job{Request: &request, Known: known, Lookups: lookup != nil}
		if lookup == nil && request.Install != "" && len(known) > 0 {
			return output, c.askOnce(ctx, j, output)
		}
		answer, err := c.ask(ctx, j, lookup)
		if err != nil {
			return nil, err
		}
		return output, answer.into(output)
	}
	first := len(known) == 0
	known = known.withoutCertificates(dueForRenewal)
	output, err := render(known)
	if isFault(err) && len(known.withoutCertificates(anyCertificate)) < len(known) {
		// An authority that was recovered from a cluster has lost its key, and cannot sign anew.
		known = known.withoutCertificates(anyCertificate)
		output, err = render(known)
	}
	if err != nil || len(output.Generated) == 0 {
		return output, err
	}

	sites := output.locate()
	var corrected Generated
	if first && lookup != nil {
		if corrected, err = output.Generated.recoverFrom(ctx, sites, request.Namespace, lookup); err != nil {
			return nil, err
		}
	} else {
		corrected = output.Generated.keepInPlace(known)
	}
	if corrected != nil {
		if output, err = render(corrected); err == nil {
			output.locate()
		}
	}
	return output, err
}

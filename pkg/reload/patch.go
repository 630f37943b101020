package reload

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// The ways to give a workload a new pod template, by Reloader's names.
const (
	ByAnnotation = "annotations"
	ByVariable   = "env-vars"
)

const markerAnnotation = "reloader.stakater.com/last-reloaded-from"

// marker is the value of markerAnnotation, in Reloader's format.
type marker struct {
	Type          string   `json:"type"`
	Name          string   `json:"name"`
	Namespace     string   `json:"namespace"`
	Hash          string   `json:"hash"`
	ContainerRefs []string `json:"containerRefs"`
	ObservedAt    int64    `json:"observedAt"`
}

var notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)

// Patch stores a decision's record and, in the same write, restarts a workload that is no Job or CronJob. It holds only
// for the version of the workload that the decision was taken on.
func (w *Workload) Patch(d Decision, strategy, resourceVersion string) (types.PatchType, []byte, error) {
	patch, patchType := &unstructured.Unstructured{}, types.MergePatchType
	patch.SetResourceVersion(resourceVersion)
	patch.SetAnnotations(map[string]string{RecordAnnotation: d.Record.Encode()})
	kind, name := d.Cause.Split()
	kind, container := strings.ToUpper(kind), cmp.Or(w.uses[d.Cause], w.firstContainer)
	var err error
	switch {
	case !d.Restart || w.Kind == Job || w.Kind == CronJob:
	case w.restartAt:
		err = unstructured.SetNestedField(patch.Object, d.Record.At.UTC().Format(time.RFC3339), "spec", "restartAt")
	// A Rollout's containers are one field to the API server, which we would take from whoever applies them.
	case strategy == ByVariable && w.Kind != Rollout:
		variable := map[string]any{"name": "STAKATER_" + notInVariable.ReplaceAllString(strings.ToUpper(name), "_") + "_" + kind, "value": d.Record.Stamp}
		patchType = types.StrategicMergePatchType
		err = unstructured.SetNestedSlice(patch.Object, []any{map[string]any{"name": container, "env": []any{variable}}}, templatePath(w.Kind, "spec", "containers")...)
	default:
		// Strings and numbers always encode.
		value, _ := json.Marshal(marker{kind, name, w.Namespace, d.Record.Stamp, []string{container}, d.Record.At.Unix()})
		err = unstructured.SetNestedField(patch.Object, string(value), templatePath(w.Kind, "metadata", "annotations", markerAnnotation)...)
	}
	encoded, encodeErr := json.Marshal(patch.Object)
	return patchType, encoded, cmp.Or(err, encodeErr)
}

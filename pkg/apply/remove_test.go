package apply_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/wheelwright-ocm/wheelwright/pkg/apply"
)

func TestRemovalGoesInReverseAndKeepsWhatHoldsData(t *testing.T) {
	r := newRig(t, "keeps")
	volumeClaim := func(name, annotations string) string {
		return `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: ` + name + `, annotations: {` + annotations + `}},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}`
	}
	r.ready(first, r.with(r.set(
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}, spec: {group: example.com, scope: Namespaced,
  names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`,
		volumeClaim("data", ""), volumeClaim("scratch", `wheelwright.dev/delete: "true"`),
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: annotated, annotations: {addon.open-cluster-management.io/deletion-orphan: ""}}}`,
		configMap("listed", ""), configMap("plain", ""),
		`{apiVersion: example.com/v1, kind: Widget, metadata: {name: w, finalizers: [example.com/cleanup]}}`,
	), `deleteOption: {propagationPolicy: SelectivelyOrphan, selectivelyOrphans: {orphaningRules: [{resource: configmaps, namespace: NAME, name: listed}]}}`))

	r.removeUntil(first, "Widget NAME/w: waiting for the finalizers example.com/cleanup")
	r.shows(ours, names, "annotated listed plain")
	r.kubectl(`patch widgets.example.com/w --type=merge -p {"metadata":{"finalizers":null}}`)
	r.removeUntil(first, "")
	r.shows(ours, names, "annotated listed")
	r.shows("pvc", names, "data")
	r.shows("namespace/NAME", "{.status.phase}", "Active")
	r.shows("crd/widgets.example.com", "{.spec.group}", "example.com")
}

func TestOwnersShareWhatIsTheSameAndTheLaterIsRefusedWhatIsNot(t *testing.T) {
	r := newRig(t, "shared")
	namespace := func(labels string) string {
		return `{apiVersion: v1, kind: Namespace, metadata: {name: NAME, labels: {` + labels + `}}}`
	}
	r.ready(first, r.set(namespace("a: first"), configMap("c", "v: one")))
	r.refused(second, r.set(configMap("c", "v: two")), "ConfigMap NAME/c: addon first holds it")
	r.refused(second, r.set(namespace("a: second")), "Namespace NAME", "conflict")
	guest := r.set(namespace("b: second"), configMap("c", "v: one"))
	r.ready(second, guest)
	r.shows("namespace/NAME", "{.metadata.labels.a},{.metadata.labels.b}", "first,second")

	r.restart()
	r.ready(first, r.set(namespace("a: first"), configMap("c", "v: three")))
	r.refused(second, guest, "addon first holds it")
	r.removeUntil(first, "")
	r.shows("configmap/c", "{.data.v}", "three")
	r.ready(second, guest)
	r.shows("configmap/c", "{.data.v}", "one")
	r.removeUntil(second, "")
	r.shows("namespace/NAME", uid, "")
}

func TestWhatWasDetachedOutlivesTheOthersInItsNamespace(t *testing.T) {
	r := newRig(t, "detached")
	r.ready(first, r.set(configMap("left", "")))
	r.ready(second, r.set(configMap("gone", "")))
	r.must(r.Detach(t.Context(), first))
	r.removeUntil(second, "")
	r.shows(ours, names, "left")
	r.shows("namespace/NAME", "{.status.phase}", "Active")
	r.shows("secrets -n NAME-state", names, "")
}

func TestASuspendedOwnerGivesWay(t *testing.T) {
	r := newRig(t, "suspended")
	r.ready(first, r.set(configMap("c", "v: one")))
	r.must(r.Suspend(t.Context(), first))
	r.restart()
	r.ready(second, r.set(configMap("c", "v: two")))
	r.shows("configmap/c", "{.data.v}", "two")
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func TestNothingIsLeftBehindByACrashAfterAnyWrite(t *testing.T) {
	r := newRig(t, "crash")
	r.admin(`{apiVersion: v1, kind: Namespace, metadata: {name: NAME}}`)
	for allowed, crashed := 0, true; crashed; allowed++ {
		left := allowed
		crashed = false
		r.config.WrapTransport = func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(request *http.Request) (*http.Response, error) {
				if request.Method != http.MethodGet {
					if left--; left < 0 {
						crashed = true
						return nil, errors.New("killed")
					}
				}
				return next.RoundTrip(request)
			})
		}
		r.restart()
		for _, set := range []apply.Set{r.set(configMap("a", ""), configMap("b", "")), r.set(configMap("b", "v: two"), configMap("c", ""))} {
			if outcome := r.Apply(t.Context(), first, set); outcome.Err != nil && !strings.Contains(outcome.Err.Message, "killed") {
				t.Fatal(outcome.Err)
			}
		}
		r.config.WrapTransport = nil
		r.restart()
		r.removeUntil(first, "")
		r.shows(ours, names, "")
	}
}

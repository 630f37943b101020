package helm

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
)

// assumedKubeVersion is that of the client libraries, as in helm template.
const assumedKubeVersion = "v1.35.0"

// capabilities is .Capabilities.
type capabilities struct {
	chartutil.Capabilities
	APIVersions apiVersions
}

type apiVersions []string

// Has notes a miss among APIs that are only assumed.
func (v apiVersions) Has(api string) bool {
	found := slices.Contains(v, api)
	if !found && current.Request.APIs == nil {
		current.guessed = true
	}
	return found
}

func (r *rendering) capabilities(crds []*unstructured.Unstructured) (*capabilities, error) {
	text := cmp.Or(r.Request.KubeVersion, assumedKubeVersion)
	parsed, err := version.ParseGeneric(text)
	if err != nil {
		return nil, fmt.Errorf("the cluster's Kubernetes version %q is not a version", text)
	}
	// A vendor's suffix, as in v1.34.1-eks-113cf36, would read as a pre-release.
	if wanted := r.chart.Metadata.KubeVersion; wanted != "" && r.Request.KubeVersion != "" && !chartutil.IsCompatibleRange(wanted, parsed.String()) {
		return nil, fmt.Errorf("the chart needs Kubernetes %s, and the cluster has %s", wanted, text)
	}
	apis := sets.New(r.Request.APIs...)
	if r.Request.APIs == nil {
		apis = stableAPIs(parsed)
	}
	// Helm installs crds/ before it asks the cluster.
	for _, crd := range crds {
		group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
		field, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
		versions, _ := field.([]any)
		for _, v := range versions {
			if served, _ := v.(map[string]any); served["served"] == true {
				apis.Insert(fmt.Sprint(group, "/", served["name"]), fmt.Sprint(group, "/", served["name"], "/", kind))
			}
		}
	}
	c := &capabilities{Capabilities: *chartutil.DefaultCapabilities, APIVersions: sets.List(apis)}
	c.KubeVersion = chartutil.KubeVersion{Version: text, Major: strconv.Itoa(int(parsed.Major())), Minor: strconv.Itoa(int(parsed.Minor()))}
	return c, nil
}

// stableAPIs are those that every cluster of a version serves. Helm's default has long-removed ones, and no kinds.
func stableAPIs(of *version.Version) sets.Set[string] {
	apis := sets.New("apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService")
	for gvk, goType := range scheme.Scheme.AllKnownTypes() {
		obj := reflect.New(goType).Interface()
		if _, stored := obj.(metav1.Object); !stored || strings.Contains(gvk.Version, "alpha") || strings.Contains(gvk.Version, "beta") || gvk.Version[0] != 'v' {
			continue
		}
		if dated, is := obj.(interface{ APILifecycleIntroduced() (major, minor int) }); is {
			if _, minor := dated.APILifecycleIntroduced(); minor > int(of.Minor()) {
				continue
			}
		}
		apis.Insert(gvk.GroupVersion().String(), gvk.GroupVersion().String()+"/"+gvk.Kind)
	}
	return apis
}

// GetClientFor is how Helm's lookup reaches the cluster. Only the parent knows whether a kind has namespaces.
func (r *rendering) GetClientFor(apiVersion, kind string) (dynamic.NamespaceableResourceInterface, bool, error) {
	return lookupClient{rendering: r, query: query{APIVersion: apiVersion, Kind: kind}}, true, nil
}

// lookupClient has the three methods that lookup calls.
type lookupClient struct {
	dynamic.NamespaceableResourceInterface
	rendering *rendering
	query     query
}

func (c lookupClient) Namespace(namespace string) dynamic.ResourceInterface {
	c.query.Namespace = namespace
	return c
}

func (c lookupClient) Get(_ context.Context, name string, _ metav1.GetOptions, _ ...string) (*unstructured.Unstructured, error) {
	c.query.Name = name
	r := c.rendering
	var found object
	if !r.Lookups {
		r.guessed = true
	} else if r.lookups++; r.lookups > maxLookups {
		return nil, fmt.Errorf("the chart is over the limit of %d lookups", maxLookups)
	} else {
		r.parent.send(answer{Query: &c.query})
		r.parent.receive(&found)
	}
	if found == nil {
		return nil, apierrors.NewNotFound(schema.GroupResource{}, name)
	}
	return &unstructured.Unstructured{Object: found}, nil
}

func (c lookupClient) List(ctx context.Context, _ metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	found, err := c.Get(ctx, "", metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return found.ToList()
}

// object keeps whole numbers whole.
type object map[string]any

func (o *object) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, (*map[string]any)(o)) }

package resolve

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

// Kind is a kind of config that the hub reads itself.
type Kind struct {
	addonv1alpha1.ConfigGroupResource
	Name       string
	Version    string
	Namespaced bool
	// Assembled says that a release has what the package assemble makes of it, and that it is a kind like any foreign one
	// to an addon with a manager of its own.
	Assembled bool
	// OptIn says that an object without v1alpha1.ConfigLabel counts as missing, and is never read.
	OptIn bool
}

// GroupVersionResource is where the kind is served.
func (k Kind) GroupVersionResource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: k.Group, Version: k.Version, Resource: k.Resource}
}

// Kinds are all of them. Any other kind is read and hashed by its addon's own manager.
var Kinds = []Kind{
	{ConfigGroupResource: v1alpha1.ConfigMapResource, Name: "ConfigMap", Version: "v1", Namespaced: true, Assembled: true, OptIn: true},
	{ConfigGroupResource: v1alpha1.SecretResource, Name: "Secret", Version: "v1", Namespaced: true, Assembled: true, OptIn: true},
	{ConfigGroupResource: v1alpha1.DeploymentConfigResource, Name: "AddOnDeploymentConfig", Version: addonv1alpha1.GroupVersion.Version, Namespaced: true},
	{ConfigGroupResource: v1alpha1.TemplateResource, Name: "AddOnTemplate", Version: addonv1alpha1.GroupVersion.Version},
	{ConfigGroupResource: v1alpha1.ChartResource, Name: "AddOnChart", Version: v1alpha1.SchemeGroupVersion.Version, Namespaced: true, Assembled: true},
}

// OptedIn is the label selector of the Secrets and ConfigMaps that addons may use.
const OptedIn = v1alpha1.ConfigLabel + "=true"

// IfOptedIn lists one object, unless it lacks the label. A get would bring its content either way.
func IfOptedIn(name string) metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: OptedIn, FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()}
}

// ErrNotFound says that a config does not exist, or has not opted in.
var ErrNotFound = errors.New("no such config")

// Missing tells people of ErrNotFound.
func Missing(config addonv1alpha1.AddOnConfig) string {
	if kind, _ := KindOf(config.ConfigGroupResource); kind.OptIn {
		return Describe(config) + " does not exist, or lacks the label " + OptedIn
	}
	return Describe(config) + " does not exist"
}

// Reads says whether the hub reads a kind of config itself, for an addon that is or is not Templated.
func Reads(resource addonv1alpha1.ConfigGroupResource, templated bool) bool {
	kind, known := KindOf(resource)
	return known && (templated || !kind.Assembled)
}

// KindOf finds a config's kind among Kinds.
func KindOf(resource addonv1alpha1.ConfigGroupResource) (Kind, bool) {
	for _, kind := range Kinds {
		if kind.ConfigGroupResource == resource {
			return kind, true
		}
	}
	return Kind{}, false
}

// Describe names a config for people, as in "AddOnDeploymentConfig fleet/proxy".
func Describe(config addonv1alpha1.AddOnConfig) string {
	what := config.Resource + "." + config.Group
	if kind, known := KindOf(config.ConfigGroupResource); known {
		what = kind.Name
	}
	if config.Namespace == "" {
		return what + " " + config.Name
	}
	return what + " " + config.Namespace + "/" + config.Name
}

// Content returns what a config says, and OCM's hash of that. It takes the unstructured object because a typed one
// would add and drop empty fields, and so give another hash.
func Content(config *unstructured.Unstructured) (content json.RawMessage, specHash string, err error) {
	said := maps.Clone(config.Object)
	for _, key := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(said, key)
	}
	if content, err = json.Marshal(said); err != nil {
		return nil, "", err
	}
	sum := sha256.Sum256(content)
	return content, hex.EncodeToString(sum[:]), nil
}

package resolve

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

// Kind is a kind of config that the hub reads itself.
type Kind struct {
	addonv1alpha1.ConfigGroupResource
	Name       string
	Version    string
	Namespaced bool
}

// Kinds are all of them. Any other kind is read and hashed by its addon's own manager.
var Kinds = []Kind{
	{v1alpha1.DeploymentConfigResource, "AddOnDeploymentConfig", addonv1alpha1.GroupVersion.Version, true},
	{v1alpha1.TemplateResource, "AddOnTemplate", addonv1alpha1.GroupVersion.Version, false},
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
	fields := maps.Clone(config.Object)
	for _, key := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(fields, key)
	}
	if content, err = json.Marshal(fields); err != nil {
		return nil, "", err
	}
	sum := sha256.Sum256(content)
	return content, hex.EncodeToString(sum[:]), nil
}

package catalog

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/controllers/hub/hubapi"
	"github.com/wheelwright-ocm/wheelwright/pkg/resolve"
)

const bySnapshot = "snapshot"

// Config is what the hub keeps of a live config: its JSON and its digests, at a fraction of the decoded object's size.
type Config struct {
	metav1.PartialObjectMetadata
	// Now is the config as a release would have it.
	Now     v1alpha1.ReleaseConfig
	content v1alpha1.Snapshot
}

func (c *Catalog) watchConfigs(api *hubapi.API) error {
	c.Configs = map[addonv1alpha1.ConfigGroupResource]cache.SharedIndexInformer{}
	for _, kind := range resolve.Kinds {
		resource := schema.GroupVersionResource{Group: kind.Group, Version: kind.Version, Resource: kind.Resource}
		informer := dynamicinformer.NewFilteredDynamicInformer(api.Dynamic, resource, metav1.NamespaceAll, 0,
			cache.Indexers{bySnapshot: hubapi.IndexBy(func(config *Config) []string { return []string{config.Now.Snapshot} })}, nil).Informer()
		err := informer.SetTransform(func(obj any) (any, error) {
			if object, ok := obj.(*unstructured.Unstructured); ok {
				return c.digest(kind.ConfigGroupResource, object)
			}
			return obj, nil
		})
		if err != nil {
			return err
		}
		api.Add(informer)
		c.Configs[kind.ConfigGroupResource] = informer
	}
	return nil
}

func (c *Catalog) digest(kind addonv1alpha1.ConfigGroupResource, object *unstructured.Unstructured) (*Config, error) {
	content, specHash, err := resolve.Content(object)
	if err != nil {
		return nil, err
	}
	config := &Config{content: v1alpha1.Snapshot{ConfigGroupResource: kind, Content: content}}
	config.ObjectMeta = metav1.ObjectMeta{Namespace: object.GetNamespace(), Name: object.GetName(), ResourceVersion: object.GetResourceVersion()}
	config.Now = v1alpha1.ReleaseConfig{
		AddOnConfig: addonv1alpha1.AddOnConfig{ConfigGroupResource: kind, ConfigReferent: addonv1alpha1.ConfigReferent{Namespace: config.Namespace, Name: config.Name}},
		SpecHash:    specHash,
		Snapshot:    c.store.Name(config.content),
	}
	return config, nil
}

// Lookup returns a config of one of resolve.Kinds as it is now, if it exists.
func (c *Catalog) Lookup(ref addonv1alpha1.AddOnConfig) (v1alpha1.ReleaseConfig, bool) {
	if config := hubapi.Get[*Config](c.Configs[ref.ConfigGroupResource], cache.NewObjectName(ref.Namespace, ref.Name).String()); config != nil {
		return config.Now, true
	}
	return v1alpha1.ReleaseConfig{}, false
}

func (c *Catalog) liveConfig(snapshotName string) *Config {
	for _, informer := range c.Configs {
		if configs := hubapi.ByIndex[*Config](informer, bySnapshot, snapshotName); len(configs) > 0 {
			return configs[0]
		}
	}
	return nil
}

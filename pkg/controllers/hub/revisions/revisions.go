// Package revisions writes the objects of each committed revision, records the edits that others make, and bounds the history.
package revisions

import (
	"k8s.io/client-go/tools/cache"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/pkg/admin"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/controller"
	"github.com/wheelwright-ocm/wheelwright/pkg/controllers/hub/catalog"
	"github.com/wheelwright-ocm/wheelwright/pkg/controllers/hub/hubapi"
	"github.com/wheelwright-ocm/wheelwright/pkg/revision"
)

// caches are those that the rollouts decide from, by kind.
type caches map[string]cache.SharedIndexInformer

// New returns the three controllers.
func New(api *hubapi.API, configs *catalog.Catalog, service *admin.Service) []*controller.Controller {
	all := Caches(api, configs)
	return []*controller.Controller{newWriter(api, configs, all, service), newObserver(api, all, service), newRetention(api)}
}

// Caches returns, in a new map, the informers that the rollouts decide from, by kind.
func Caches(api *hubapi.API, configs *catalog.Catalog) map[string]cache.SharedIndexInformer {
	all := caches{
		revision.AddOnKind:     api.AddonInformers.Addon().V1alpha1().ClusterManagementAddOns().Informer(),
		revision.PolicyKind:    api.Policies,
		revision.PlacementKind: api.ClusterInformers.Cluster().V1beta1().Placements().Informer(),
	}
	for _, kind := range revision.Kinds {
		if kind.Config {
			all[kind.Name] = configs.Configs[addonv1alpha1.ConfigGroupResource{Group: kind.Group, Resource: kind.Resource}]
		}
	}
	return all
}

// Package clusterset keeps the built-in cluster sets, the status of sets and bindings, and the cluster defaults that placement relies on.
package clusterset

import (
	"github.com/wheelwright-ocm/wheelwright/pkg/common/controller"
	"github.com/wheelwright-ocm/wheelwright/pkg/controllers/hub/hubapi"
)

// New returns the controllers for cluster sets, their bindings, and the defaults of clusters.
func New(api *hubapi.API) []*controller.Controller {
	return []*controller.Controller{newSetController(api), newBindingController(api), newDefaultsController(api)}
}

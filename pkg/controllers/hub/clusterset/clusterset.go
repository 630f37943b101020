// Package clusterset keeps the built-in cluster sets, the status of sets and bindings, and every cluster in some set.
package clusterset

import (
	"github.com/wheelwright-ocm/wheelwright/pkg/common/controller"
	"github.com/wheelwright-ocm/wheelwright/pkg/controllers/hub/hubapi"
)

// New returns the controllers for cluster sets, their bindings, and the default set's label.
func New(api *hubapi.API) []*controller.Controller {
	return []*controller.Controller{newSetController(api), newBindingController(api), newLabelController(api)}
}

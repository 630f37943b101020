package revisions

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/controller"
	"github.com/wheelwright-ocm/wheelwright/pkg/controllers/hub/hubapi"
	"github.com/wheelwright-ocm/wheelwright/pkg/revision"
)

const retentionKey = "history"

type retention struct {
	api      *hubapi.API
	queue    *controller.Controller
	installs cache.SharedIndexInformer
}

func newRetention(api *hubapi.API) *controller.Controller {
	r := &retention{api: api, installs: api.AddonInformers.Addon().V1alpha1().ManagedClusterAddOns().Informer()}
	r.queue = controller.New("revision-retention", 1, r.sync)
	r.queue.WaitFor(api.Revisions, r.installs)
	r.queue.Queue(retentionKey)
	return r.queue
}

func (r *retention) sync(ctx context.Context, _ string) error {
	r.queue.QueueAfter(retentionKey, revision.KeptFor/2)
	running := map[string]sets.Set[string]{}
	for _, install := range hubapi.All[*addonv1alpha1.ManagedClusterAddOn](r.installs) {
		if a, err := r.api.Keys.Seal.Open(install); err == nil {
			if running[install.Name] == nil {
				running[install.Name] = sets.New[string]()
			}
			running[install.Name].Insert(a.Base)
		}
	}
	var errs []error
	for _, expired := range revision.NewLog(hubapi.All[*v1alpha1.AddOnRevision](r.api.Revisions)).Expired(running, time.Now()) {
		err := r.api.Wheelwright.WheelwrightV1alpha1().AddOnRevisions().Delete(ctx, expired.Name, metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(expired.UID))})
		if !apierrors.IsNotFound(err) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

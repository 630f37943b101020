package clusterset

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/tools/cache"
	clientv1beta2 "open-cluster-management.io/api/client/cluster/clientset/versioned/typed/cluster/v1beta2"
	listersv1beta2 "open-cluster-management.io/api/client/cluster/listers/cluster/v1beta2"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"open-cluster-management.io/sdk-go/pkg/patcher"

	"github.com/wheelwright-ocm/wheelwright/pkg/common/conditions"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/controller"
	"github.com/wheelwright-ocm/wheelwright/pkg/controllers/hub/hubapi"
)

type bindingController struct {
	client   clientv1beta2.ManagedClusterSetBindingsGetter
	bindings listersv1beta2.ManagedClusterSetBindingLister
	sets     listersv1beta2.ManagedClusterSetLister
}

func newBindingController(api *hubapi.API) *controller.Controller {
	informers := api.ClusterInformers.Cluster().V1beta2()
	bindings, sets := informers.ManagedClusterSetBindings(), informers.ManagedClusterSets()
	c := &bindingController{client: api.Cluster.ClusterV1beta2(), bindings: bindings.Lister(), sets: sets.Lister()}
	queue := controller.New("cluster-set-binding", 1, c.sync)
	controller.Watch(queue, bindings.Informer(), controller.ByNamespaceAndName[*clusterv1beta2.ManagedClusterSetBinding])
	controller.WatchChanges(queue, sets.Informer(), c.bindingsOf, func(_, _ *clusterv1beta2.ManagedClusterSet) bool { return false })
	return queue
}

func (c *bindingController) bindingsOf(set *clusterv1beta2.ManagedClusterSet) []string {
	bindings, err := c.bindings.List(labels.Everything())
	utilruntime.HandleError(err)
	var keys []string
	for _, binding := range bindings {
		if binding.Name == set.Name {
			keys = append(keys, cache.MetaObjectToName(binding).String())
		}
	}
	return keys
}

func (c *bindingController) sync(ctx context.Context, key string) error {
	name, err := cache.ParseObjectName(key)
	if err != nil {
		return err
	}
	binding, err := c.bindings.ManagedClusterSetBindings(name.Namespace).Get(name.Name)
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	status := *binding.Status.DeepCopy()
	bound, reason, message := c.judge(binding)
	conditions.Set(&status.Conditions, time.Now(), clusterv1beta2.ClusterSetBindingBoundType, bound, reason, message)
	_, err = patcher.NewPatcher[*clusterv1beta2.ManagedClusterSetBinding, clusterv1beta2.ManagedClusterSetBindingSpec, clusterv1beta2.ManagedClusterSetBindingStatus](
		c.client.ManagedClusterSetBindings(name.Namespace)).PatchStatus(ctx, binding, status, binding.Status)
	return err
}

// judge goes by the binding's name, which admission holds equal to its spec.clusterSet.
func (c *bindingController) judge(binding *clusterv1beta2.ManagedClusterSetBinding) (bound metav1.ConditionStatus, reason, message string) {
	if _, err := c.sets.Get(binding.Name); err != nil {
		return metav1.ConditionFalse, "ClusterSetNotFound", fmt.Sprintf("ManagedClusterSet %s does not exist", binding.Name)
	}
	return metav1.ConditionTrue, "ClusterSetBound", ""
}

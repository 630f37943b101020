// Package clusterstatus tells the hub that this cluster is alive, and what it is.
package clusterstatus

import (
	"context"
	"errors"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	clusterclient "open-cluster-management.io/api/client/cluster/clientset/versioned"
	clusterinformers "open-cluster-management.io/api/client/cluster/informers/externalversions/cluster/v1"
	claiminformers "open-cluster-management.io/api/client/cluster/informers/externalversions/cluster/v1alpha1"
	clusterlisters "open-cluster-management.io/api/client/cluster/listers/cluster/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/common/controller"
)

// Reporter renews a cluster's lease and writes its ManagedCluster's status.
type Reporter struct {
	informers   []cache.SharedIndexInformer
	controllers []*controller.Controller
}

// New returns a reporter. It does not call the hub.
func New(name string, hub, cluster *rest.Config) (*Reporter, error) {
	hubKube, err1 := kubernetes.NewForConfig(hub)
	hubClusters, err2 := clusterclient.NewForConfig(hub)
	kube, err3 := kubernetes.NewForConfig(cluster)
	clusterClaims, err4 := clusterclient.NewForConfig(cluster)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return nil, err
	}
	own := clusterinformers.NewFilteredManagedClusterInformer(hubClusters, 0, nil, func(o *metav1.ListOptions) {
		o.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()
	})
	nodes := coreinformers.NewNodeInformer(kube, 0, nil)
	claims := claiminformers.NewFilteredClusterClaimInformer(clusterClaims, 0, nil, func(o *metav1.ListOptions) { o.LabelSelector = "!" + localOnlyLabel })
	if err := nodes.SetTransform(keepResources); err != nil {
		return nil, err
	}

	clusters := clusterlisters.NewManagedClusterLister(own.GetIndexer())
	lease := newLeaseController(clusters, hubKube.CoordinationV1().Leases(name))
	status := newStatusController(name, clusters, hubClusters, kube, nodes, claims)
	// controller.Watch would end the process when this cache stays empty, as it does until the cluster is accepted.
	wake := func(any) {
		lease.Queue(name)
		status.Queue(name)
	}
	_, err := own.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: wake, UpdateFunc: func(_, obj any) { wake(obj) }})
	return &Reporter{informers: []cache.SharedIndexInformer{own, nodes, claims}, controllers: []*controller.Controller{lease, status}}, err
}

// Run reports until the context ends.
func (r *Reporter) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, informer := range r.informers {
		running.Go(func() { informer.RunWithContext(ctx) })
	}
	controller.RunAll(ctx, r.controllers...)
	running.Wait()
}

// Package placement keeps each Placement's decisions and status up to date on a standalone hub.
package placement

import (
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/tools/cache"
	clientv1beta1 "open-cluster-management.io/api/client/cluster/clientset/versioned/typed/cluster/v1beta1"
	listersv1 "open-cluster-management.io/api/client/cluster/listers/cluster/v1"
	listersv1beta1 "open-cluster-management.io/api/client/cluster/listers/cluster/v1beta1"
	listersv1beta2 "open-cluster-management.io/api/client/cluster/listers/cluster/v1beta2"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"

	"github.com/wheelwright-ocm/wheelwright/pkg/common/apierr"
	"github.com/wheelwright-ocm/wheelwright/pkg/common/controller"
	"github.com/wheelwright-ocm/wheelwright/pkg/controllers/hub/hubapi"
	"github.com/wheelwright-ocm/wheelwright/pkg/placement"
)

const workers = 4

type scheduler struct {
	queue  *controller.Controller
	client clientv1beta1.ClusterV1beta1Interface

	placements listersv1beta1.PlacementLister
	decisions  listersv1beta1.PlacementDecisionLister
	clusters   listersv1.ManagedClusterLister
	sets       listersv1beta2.ManagedClusterSetLister
	bindings   listersv1beta2.ManagedClusterSetBindingLister
	scores     placement.ScoreLister

	policies policies
	// balancing lets placements that weigh each other's decisions take turns, or all would pick the same idle cluster.
	balancing sync.Mutex
}

// New returns the controller that schedules Placements.
func New(api *hubapi.API) *controller.Controller {
	return newScheduler(api).queue
}

func newScheduler(api *hubapi.API) *scheduler {
	informers := api.ClusterInformers.Cluster()
	s := &scheduler{
		client:     api.Cluster.ClusterV1beta1(),
		placements: informers.V1beta1().Placements().Lister(),
		decisions:  informers.V1beta1().PlacementDecisions().Lister(),
		clusters:   informers.V1().ManagedClusters().Lister(),
		sets:       informers.V1beta2().ManagedClusterSets().Lister(),
		bindings:   informers.V1beta2().ManagedClusterSetBindings().Lister(),
		scores:     informers.V1alpha1().AddOnPlacementScores().Lister(),
		policies:   policies{byKey: map[string]*placement.Policy{}},
	}
	s.queue = controller.New("placement", workers, s.sync)
	s.watch(informers)
	return s
}

func (s *scheduler) sync(ctx context.Context, key string) error {
	name, err := cache.ParseObjectName(key)
	if err != nil {
		return err
	}
	current, err := s.placements.Placements(name.Namespace).Get(name.Name)
	if err != nil || !scheduled(current) {
		s.policies.forget(key)
		return apierr.IgnoreNotFound(err)
	}
	bound, err := s.boundSets(current.Namespace)
	if err != nil {
		return err
	}
	policy, err := placement.Compile(current, bound, s.scores)
	if err != nil {
		s.policies.forget(key)
		return s.apply(ctx, current, nil, placement.Misconfigured(current, err, time.Now()))
	}
	// This comes before the caches are read, so that a change is either read below or queues the key again.
	s.policies.remember(key, policy)

	clusters, err := s.clusters.List(labels.Everything())
	if err != nil {
		return err
	}
	namespace, selector := decisionScope(current, policy)
	decisions, err := s.decisions.PlacementDecisions(namespace).List(selector)
	if err != nil {
		return err
	}
	plan := policy.Decide(clusters, decisions, time.Now())
	if !plan.Changes(current) {
		s.recheck(key, plan)
		return nil
	}
	return s.reschedule(ctx, key, current, policy, clusters)
}

// reschedule decides again from the API server's decisions, and writes. The caches may not show our last writes yet, and
// a plan made from them could undo those.
func (s *scheduler) reschedule(ctx context.Context, key string, cached *clusterv1beta1.Placement, policy *placement.Policy, clusters []*clusterv1.ManagedCluster) error {
	if policy.OthersMatter() {
		s.balancing.Lock()
		defer s.balancing.Unlock()
	}
	current, err := s.client.Placements(cached.Namespace).Get(ctx, cached.Name, metav1.GetOptions{})
	if err != nil || current.ResourceVersion != cached.ResourceVersion {
		// The key is queued again when the cache catches up.
		return apierr.IgnoreNotFound(err)
	}
	namespace, selector := decisionScope(current, policy)
	list, err := s.client.PlacementDecisions(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return err
	}
	decisions := make([]*clusterv1beta1.PlacementDecision, len(list.Items))
	for i := range list.Items {
		decisions[i] = &list.Items[i]
	}
	plan := policy.Decide(clusters, decisions, time.Now())
	s.recheck(key, plan)
	return s.apply(ctx, current, decisions, plan)
}

func (s *scheduler) recheck(key string, plan placement.Plan) {
	if !plan.Recheck.IsZero() {
		s.queue.QueueAfter(key, time.Until(plan.Recheck))
	}
}

func scheduled(p *clusterv1beta1.Placement) bool {
	return p.DeletionTimestamp == nil && p.Annotations[clusterv1beta1.PlacementDisableAnnotation] != "true"
}

// decisionScope says which decisions a policy needs to see.
func decisionScope(p *clusterv1beta1.Placement, policy *placement.Policy) (namespace string, selector labels.Selector) {
	if policy.OthersMatter() {
		return metav1.NamespaceAll, labels.Everything()
	}
	return p.Namespace, labels.SelectorFromSet(labels.Set{clusterv1beta1.PlacementLabel: p.Name})
}

func (s *scheduler) boundSets(namespace string) ([]*clusterv1beta2.ManagedClusterSet, error) {
	bindings, err := s.bindings.ManagedClusterSetBindings(namespace).List(labels.Everything())
	if err != nil {
		return nil, err
	}
	var bound []*clusterv1beta2.ManagedClusterSet
	for _, binding := range bindings {
		if set, err := s.sets.Get(binding.Name); err == nil {
			bound = append(bound, set)
		}
	}
	return bound, nil
}

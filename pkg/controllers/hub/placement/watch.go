package placement

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/tools/cache"
	clusterinformers "open-cluster-management.io/api/client/cluster/informers/externalversions/cluster"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1alpha1 "open-cluster-management.io/api/cluster/v1alpha1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"

	"github.com/wheelwright-ocm/wheelwright/pkg/common/controller"
	"github.com/wheelwright-ocm/wheelwright/pkg/placement"
)

// burst is how long changes to the fleet are gathered before a placement looks at them.
const burst = 250 * time.Millisecond

// policies holds what each placement last compiled to, so that an event can be tested against it.
type policies struct {
	mu    sync.RWMutex
	byKey map[string]*placement.Policy
}

func (p *policies) remember(key string, policy *placement.Policy) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.byKey[key] = policy
}

func (p *policies) forget(key string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.byKey, key)
}

// queueIf queues the placements to which a change matters, once the burst that it may be part of is over.
func (s *scheduler) queueIf(matters func(*placement.Policy) bool) {
	s.policies.mu.RLock()
	defer s.policies.mu.RUnlock()
	for key, policy := range s.policies.byKey {
		if matters(policy) {
			s.queue.QueueAfter(key, burst)
		}
	}
}

func (s *scheduler) watch(informers clusterinformers.Interface) {
	placements := informers.V1beta1().Placements().Informer()
	controller.Observe(s.queue, placements, func(p *clusterv1beta1.Placement) { s.queue.Queue(controller.ByNamespaceAndName(p)...) }, s.placementChanged)
	controller.Observe(s.queue, informers.V1beta1().PlacementDecisions().Informer(), s.decisionChanged,
		func(before, after *clusterv1beta1.PlacementDecision) {
			s.queueOwner(before)
			s.queueOwner(after)
			sameCluster := func(a, b clusterv1beta1.ClusterDecision) bool { return a.ClusterName == b.ClusterName }
			if !slices.EqualFunc(before.Status.Decisions, after.Status.Decisions, sameCluster) {
				s.queueIf((*placement.Policy).OthersMatter)
			}
		})
	controller.Observe(s.queue, informers.V1().ManagedClusters().Informer(),
		func(cluster *clusterv1.ManagedCluster) { s.clusterChanged(nil, cluster) }, s.clusterChanged)
	controller.Observe(s.queue, informers.V1alpha1().AddOnPlacementScores().Informer(), s.scoreChanged,
		func(before, after *clusterv1alpha1.AddOnPlacementScore) {
			if !slices.Equal(before.Status.Scores, after.Status.Scores) || !before.Status.ValidUntil.Equal(after.Status.ValidUntil) {
				s.scoreChanged(after)
			}
		})
	controller.WatchChanges(s.queue, informers.V1beta2().ManagedClusterSetBindings().Informer(), s.placementsBeside,
		func(before, after *clusterv1beta2.ManagedClusterSetBinding) bool { return before.Spec != after.Spec })
	controller.WatchChanges(s.queue, informers.V1beta2().ManagedClusterSets().Informer(), s.placementsBoundTo,
		func(before, after *clusterv1beta2.ManagedClusterSet) bool {
			return !equality.Semantic.DeepEqual(before.Spec.ClusterSelector, after.Spec.ClusterSelector)
		})
}

// placementChanged answers an edit at once. Any other change is mostly our own write, which must not cut a burst short.
func (s *scheduler) placementChanged(before, after *clusterv1beta1.Placement) {
	delay := burst
	if before.Generation != after.Generation {
		delay = 0
	}
	s.queue.QueueAfter(cache.MetaObjectToName(after).String(), delay)
}

func (s *scheduler) decisionChanged(decision *clusterv1beta1.PlacementDecision) {
	s.queueOwner(decision)
	s.queueIf((*placement.Policy).OthersMatter)
}

func (s *scheduler) queueOwner(decision *clusterv1beta1.PlacementDecision) {
	if name := decision.Labels[clusterv1beta1.PlacementLabel]; name != "" {
		s.queue.QueueAfter(cache.NewObjectName(decision.Namespace, name).String(), burst)
	}
}

func (s *scheduler) clusterChanged(before, after *clusterv1.ManagedCluster) {
	s.queueIf(func(policy *placement.Policy) bool { return policy.ClusterMatters(before, after) })
}

func (s *scheduler) scoreChanged(score *clusterv1alpha1.AddOnPlacementScore) {
	s.queueIf(func(policy *placement.Policy) bool { return policy.ScoreMatters(score.Name) })
}

func (s *scheduler) placementsBeside(binding *clusterv1beta2.ManagedClusterSetBinding) []string {
	placements, err := s.placements.Placements(binding.Namespace).List(labels.Everything())
	utilruntime.HandleError(err)
	var keys []string
	for _, p := range placements {
		keys = append(keys, cache.MetaObjectToName(p).String())
	}
	return keys
}

func (s *scheduler) placementsBoundTo(set *clusterv1beta2.ManagedClusterSet) []string {
	bindings, err := s.bindings.List(labels.Everything())
	utilruntime.HandleError(err)
	var keys []string
	for _, binding := range bindings {
		if binding.Name == set.Name {
			keys = append(keys, s.placementsBeside(binding)...)
		}
	}
	return keys
}

package placement

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"open-cluster-management.io/sdk-go/pkg/patcher"

	"github.com/wheelwright-ocm/wheelwright/pkg/common/apierr"
	"github.com/wheelwright-ocm/wheelwright/pkg/placement"
)

// apply stops at the first failure, because each write relies on those before it. The status is last: consumers take
// decisions that agree with it to be complete.
func (s *scheduler) apply(ctx context.Context, current *clusterv1beta1.Placement, decisions []*clusterv1beta1.PlacementDecision, plan placement.Plan) error {
	existing := make(map[cache.ObjectName]*clusterv1beta1.PlacementDecision, len(decisions))
	for _, decision := range decisions {
		existing[cache.MetaObjectToName(decision)] = decision
	}
	for _, wanted := range plan.Write {
		if err := s.writeDecision(ctx, existing[cache.MetaObjectToName(wanted)], wanted); err != nil {
			return fmt.Errorf("writing PlacementDecision %s: %w", wanted.Name, err)
		}
	}
	for _, name := range plan.Delete {
		if err := s.client.PlacementDecisions(current.Namespace).Delete(ctx, name, metav1.DeleteOptions{}); apierr.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting PlacementDecision %s: %w", name, err)
		}
	}
	if len(plan.Write)+len(plan.Delete) > 0 {
		klog.FromContext(ctx).V(2).Info("Scheduled", "clusters", plan.Status.NumberOfSelectedClusters, "written", len(plan.Write), "deleted", len(plan.Delete))
	}
	_, err := patcher.NewPatcher[*clusterv1beta1.Placement, clusterv1beta1.PlacementSpec, clusterv1beta1.PlacementStatus](
		s.client.Placements(current.Namespace)).PatchStatus(ctx, current, plan.Status, current.Status)
	return apierr.IgnoreNotFound(err)
}

// writeDecision sets the labels before the clusters, so that no cluster arrives in the wrong group.
func (s *scheduler) writeDecision(ctx context.Context, decision, wanted *clusterv1beta1.PlacementDecision) (err error) {
	client := s.client.PlacementDecisions(wanted.Namespace)
	if decision == nil {
		decision, err = client.Create(ctx, &clusterv1beta1.PlacementDecision{ObjectMeta: wanted.ObjectMeta}, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) {
			// It has lost the label by which it is found.
			decision, err = client.Get(ctx, wanted.Name, metav1.GetOptions{})
		}
		if err != nil {
			return err
		}
	}
	if labelled, differs := placement.WithMetadata(decision, wanted); differs {
		if decision, err = client.Update(ctx, labelled, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	_, err = patcher.NewPatcher[*clusterv1beta1.PlacementDecision, struct{}, clusterv1beta1.PlacementDecisionStatus](client).
		PatchStatus(ctx, decision, wanted.Status, decision.Status)
	return err
}

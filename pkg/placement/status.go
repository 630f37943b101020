package placement

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"

	"github.com/wheelwright-ocm/wheelwright/pkg/common/conditions"
)

const (
	misconfigured = clusterv1beta1.PlacementConditionMisconfigured
	satisfied     = clusterv1beta1.PlacementConditionSatisfied
)

// The reasons are OCM's, spelling included, because scripts read them.
const (
	reasonMisconfigured = "Misconfigured"
	reasonConfigured    = "Succeedconfigured"
	reasonNoBindings    = "NoManagedClusterSetBindings"
	reasonNoneBound     = "NoIntersection"
	reasonSetsEmpty     = "AllManagedClusterSetsEmpty"
	reasonNoneMatched   = "NoManagedClusterMatched"
	reasonTooFew        = "NotAllDecisionsScheduled"
	reasonScheduled     = "AllDecisionsScheduled"
)

// Misconfigured is the plan for a placement that cannot be evaluated: its decisions stay as they are.
func Misconfigured(placement *clusterv1beta1.Placement, cause error, now time.Time) Plan {
	status := *placement.Status.DeepCopy()
	conditions.Set(&status.Conditions, now, misconfigured, metav1.ConditionTrue, reasonMisconfigured, cause.Error())
	conditions.Set(&status.Conditions, now, satisfied, metav1.ConditionFalse, reasonTooFew,
		"The decisions stay as they are until the fault in "+misconfigured+" is fixed")
	observe(status.Conditions, placement.Generation)
	return Plan{Status: status}
}

func (p *Policy) status(layout []group, offered int, now time.Time) clusterv1beta1.PlacementStatus {
	status := clusterv1beta1.PlacementStatus{Conditions: slices.Clone(p.placement.Status.Conditions)}
	for index, g := range layout {
		listed := clusterv1beta1.DecisionGroupStatus{DecisionGroupIndex: int32(index), DecisionGroupName: g.name}
		for _, pg := range g.pages {
			listed.Decisions = append(listed.Decisions, pg.name)
			listed.ClustersCount += int32(len(pg.clusters))
		}
		status.DecisionGroups = append(status.DecisionGroups, listed)
		status.NumberOfSelectedClusters += listed.ClustersCount
	}

	conditions.Set(&status.Conditions, now, misconfigured, metav1.ConditionFalse, reasonConfigured, "The spec is valid")
	verdict, reason, message := p.satisfaction(offered, status.NumberOfSelectedClusters)
	conditions.Set(&status.Conditions, now, satisfied, verdict, reason, message)
	observe(status.Conditions, p.placement.Generation)
	return status
}

func (p *Policy) satisfaction(offered int, selected int32) (verdict metav1.ConditionStatus, reason, message string) {
	spec := p.placement.Spec
	switch {
	case !p.anyBound:
		return metav1.ConditionFalse, reasonNoBindings, "No ManagedClusterSet is bound to this namespace: create a ManagedClusterSetBinding in it"
	case len(p.sets) == 0:
		return metav1.ConditionFalse, reasonNoneBound, "This namespace has no ManagedClusterSetBinding for any of: " + strings.Join(spec.ClusterSets, ", ")
	case offered == 0:
		return metav1.ConditionFalse, reasonSetsEmpty, "There is no cluster in any of these sets: " + strings.Join(p.setNames, ", ")
	case selected == 0 && spec.NumberOfClusters != nil && *spec.NumberOfClusters == 0:
		return metav1.ConditionFalse, reasonNoneMatched, "spec.numberOfClusters is 0"
	case selected == 0:
		return metav1.ConditionFalse, reasonNoneMatched, "No cluster both matches a predicate and has only taints that are tolerated"
	case spec.NumberOfClusters != nil && selected < *spec.NumberOfClusters:
		return metav1.ConditionFalse, reasonTooFew, fmt.Sprintf("Only %d of the %d clusters asked for can be selected", selected, *spec.NumberOfClusters)
	}
	return metav1.ConditionTrue, reasonScheduled, "Every cluster asked for is selected"
}

func observe(list []metav1.Condition, generation int64) {
	meta.FindStatusCondition(list, misconfigured).ObservedGeneration = generation
	meta.FindStatusCondition(list, satisfied).ObservedGeneration = generation
}

// edited says whether the decisions were made for an earlier spec.
func (p *Policy) edited() bool {
	checked := meta.FindStatusCondition(p.placement.Status.Conditions, misconfigured)
	return checked == nil || checked.Status == metav1.ConditionTrue || checked.ObservedGeneration != p.placement.Generation
}

package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"

	"github.com/wheelwright-ocm/wheelwright/test/bench/fleet"
)

const (
	scheduled    = "scheduled"
	leaveOut     = "bench.wheelwright.dev/leave-out"
	relabelSetUp = `
apiVersion: cluster.open-cluster-management.io/v1beta2
kind: ManagedClusterSetBinding
metadata: {name: ` + fleet.Set + `}
spec: {clusterSet: ` + fleet.Set + `}
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata: {name: ` + scheduled + `}
spec:
  predicates:
    - requiredClusterSelector: {labelSelector: {matchExpressions: [{key: ` + leaveOut + `, operator: DoesNotExist}]}}
`
)

var scheduledDecisions = metav1.ListOptions{LabelSelector: clusterv1beta1.PlacementLabel + "=" + scheduled}

// relabel takes the first cluster out of a placement that the hub schedules, which would shift all the others if
// decisions were pages of one sorted list.
func (t *trial) relabel(ctx context.Context, phase string) error {
	if err := t.api.ApplyYAML(ctx, relabelSetUp); err != nil {
		return err
	}
	before, err := t.decided(ctx, t.clusters)
	if err != nil {
		return err
	}
	first := t.fleet.Clusters[0]
	err = t.measure(ctx, t.contest, phase, 1, func() error {
		if err := first.Label(ctx, t.cluster, leaveOut, new("true")); err != nil {
			return err
		}
		_, err := t.decided(ctx, t.clusters-1)
		return err
	})
	if err != nil {
		return err
	}
	after, err := t.decided(ctx, t.clusters-1)
	if err != nil {
		return err
	}
	rewritten := 0
	for name, version := range before {
		if after[name] != version {
			rewritten++
		}
	}
	t.report.observe(t.contest, fmt.Sprintf("decisions rewritten by one cluster's label change, of %d", len(before)), float64(rewritten))
	api := t.cluster.ClusterV1beta1()
	return errors.Join(
		api.Placements(placementNamespace).Delete(ctx, scheduled, metav1.DeleteOptions{}),
		api.PlacementDecisions(placementNamespace).DeleteCollection(ctx, metav1.DeleteOptions{}, scheduledDecisions),
		first.Label(ctx, t.cluster, leaveOut, nil))
}

// decided waits until the decisions hold so many clusters, and returns their resourceVersions by name.
func (t *trial) decided(ctx context.Context, clusters int) (versions map[string]string, err error) {
	err = t.waiter().until(ctx, 200*time.Millisecond, func(ctx context.Context) (string, error) {
		list, err := t.cluster.ClusterV1beta1().PlacementDecisions(placementNamespace).List(ctx, scheduledDecisions)
		if err != nil {
			return "", err
		}
		selected := 0
		versions = map[string]string{}
		for _, decision := range list.Items {
			versions[decision.Name] = decision.ResourceVersion
			selected += len(decision.Status.Decisions)
		}
		if selected != clusters {
			return fmt.Sprintf("decisions of %d clusters, not %d", clusters, selected), nil
		}
		return "", nil
	})
	return versions, err
}

package addon

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/wheelwright-ocm/wheelwright/pkg/apply"
)

// These count the cluster's lease durations, as the hub does when it takes a cluster to be offline.
const (
	// probationLeases is for how long after a release is applied the loss of the hub is laid to it.
	probationLeases = 5
	// cutOffLeases is for how long the hub must then stay out of reach.
	cutOffLeases = 3
)

const revertedMessage = "the cluster lost the hub right after applying this release, so it went back to the one before; retry or change the release to apply it again"

// watchForCutOff probes the hub while the current release is on probation, and reverts if it stays out of reach.
func (c *Controller) watchForCutOff(ctx context.Context, s *state) error {
	now, record := time.Now(), s.record
	if record.Reverted || record.Suspended || record.Removing || record.CutOffSince.IsZero() && now.After(record.Probation) {
		return nil
	}
	interval := record.Lease / 2
	if left := s.nextProbe.Sub(now); left > 0 {
		c.queue.QueueAfter(s.name, left)
		return nil
	}
	reached := c.reachesHub(ctx, s.name, min(interval, reportTimeout))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	s.nextProbe = time.Now().Add(interval)
	c.queue.QueueAfter(s.name, interval)

	switch {
	case reached:
		return c.save(ctx, s, func(r *Record) { r.CutOffSince = time.Time{} })
	case record.CutOffSince.IsZero():
		return c.save(ctx, s, func(r *Record) { r.CutOffSince = now })
	case now.Sub(record.CutOffSince) < cutOffLeases*record.Lease:
		return nil
	}
	if err := c.save(ctx, s, func(r *Record) { r.Reverted = true }); err != nil {
		return err
	}
	klog.FromContext(ctx).Info("The hub has been out of reach since a release was applied; going back", "from", record.Current.ID, "to", record.Previous.ID)
	s.rendered = nil
	c.queue.Queue(s.name)
	return nil
}

// reachesHub takes any answer as proof, a refusal too, except one that a proxy on the way could have given.
func (c *Controller) reachesHub(ctx context.Context, addon string, timeout time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, err := c.hubAddons.Get(ctx, addon, metav1.GetOptions{ResourceVersion: "0"})
	return err == nil || apierrors.IsTooManyRequests(err) || apierrors.ReasonForError(err) != metav1.StatusReasonUnknown && !apply.IsPassing(err)
}

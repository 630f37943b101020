package addon

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/controllers/hub/hubapi"
	"github.com/wheelwright-ocm/wheelwright/pkg/revision"
	"github.com/wheelwright-ocm/wheelwright/pkg/rollout"
)

// revisionsOf returns those that reach an addon. A revision's objects are written by this process, and only once this
// cache has it, so no other cache can show a part of one that is not in here.
func (r *reconciler) revisionsOf(name string) revision.Log {
	return revision.NewLog(hubapi.ByIndex[*v1alpha1.AddOnRevision](r.api.Revisions, byAddon, name))
}

// explainHold says in the AddOnRollout why nothing moves, once the revision that holds it has something to say.
func (r *reconciler) explainHold(ctx context.Context, name string, pending *v1alpha1.AddOnRevision) error {
	stored := r.rollouts.Get(name)
	if stored == nil || pending.Status.Message == "" {
		return nil
	}
	message := fmt.Sprintf("Held until revision %d takes effect: %s", pending.Spec.Number, pending.Status.Message)
	held := &v1alpha1.AddOnRollout{ObjectMeta: stored.ObjectMeta, Status: *rollout.Held(&stored.Status, message, time.Now())}
	if equality.Semantic.DeepEqual(held.Status, stored.Status) {
		return nil
	}
	return r.rollouts.Record(r.api.Wheelwright.WheelwrightV1alpha1().AddOnRollouts().Update(ctx, held, metav1.UpdateOptions{}))
}

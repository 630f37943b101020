package collector

import (
	"context"
	"slices"
	"unique"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/wheelwright-ocm/wheelwright/pkg/admin"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/controllers/hub/hubapi"
	"github.com/wheelwright-ocm/wheelwright/pkg/snapshot"
)

// history knows which snapshots the revisions need.
type history struct {
	revisions cache.SharedIndexInformer
	service   *admin.Service
	// contents are by the name of a revision's record. Most names are in most records, so each is kept once.
	contents map[string][]unique.Handle[string]
}

// retained fails if a record cannot be read for now, because any snapshot may be in it.
func (h *history) retained(ctx context.Context) (sets.Set[string], error) {
	retained, contents := sets.New[string](), map[string][]unique.Handle[string]{}
	for _, r := range hubapi.All[*v1alpha1.AddOnRevision](h.revisions) {
		names, known := h.contents[r.Spec.State]
		if !known {
			record, err := h.service.ReadRecord(ctx, r)
			if snapshot.IsLost(err) {
				contents[r.Spec.State] = nil
				continue
			} else if err != nil {
				return nil, err
			}
			for _, name := range slices.Concat(record.Contents(), record.Pins(), []string{r.Spec.State}) {
				names = append(names, unique.Make(name))
			}
		}
		contents[r.Spec.State] = names
		for _, name := range names {
			retained.Insert(name.Value())
		}
		if order := r.Spec.Rollback; order != nil {
			for _, target := range order.Targets {
				retained.Insert(target.Release.Snapshots()...)
			}
		}
	}
	h.contents = contents
	return retained, nil
}

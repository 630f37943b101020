package admin

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
	scorelisters "open-cluster-management.io/api/client/cluster/listers/cluster/v1alpha1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/placement"
	"github.com/wheelwright-ocm/wheelwright/pkg/revision"
	"github.com/wheelwright-ocm/wheelwright/pkg/rollout"
)

// misconfigured is what is wrong with a Placement.
type misconfigured struct {
	error
	ref revision.Ref
}

// reshapes says that writing an object can change what a placement selects.
func reshapes(written, placement revision.Ref) bool {
	return written == placement || written.Kind == revision.BindingKind && written.Namespace == placement.Namespace
}

// selection is what a placement selects: as its decisions have it if those are to stay, and else as they are going to.
func (f *fleet) selection(ref revision.Ref) (rollout.Selection, error) {
	if selection, known := f.selections[ref]; known {
		return selection, nil
	}
	var p clusterv1beta1.Placement
	if exists, err := f.typed(ref, &p); !exists || err != nil {
		return rollout.Select(nil, nil), err
	}
	decisions, err := f.listDecisions(f.ctx, ref.Namespace, labels.Set{clusterv1beta1.PlacementLabel: ref.Name})
	if err != nil {
		return rollout.Selection{}, err
	}
	selection := rollout.Select(&p, decisions)
	if selection.Certainty == rollout.Settling || slices.ContainsFunc(f.writes, func(c revision.Change) bool { return reshapes(c.Ref, ref) }) {
		selection, err = f.schedule(ref, &p, decisions)
	}
	f.selections[ref] = selection
	return selection, err
}

func (s *Service) listDecisions(ctx context.Context, namespace string, having labels.Set) ([]*clusterv1beta1.PlacementDecision, error) {
	list, err := s.cluster.ClusterV1beta1().PlacementDecisions(namespace).List(ctx, metav1.ListOptions{LabelSelector: having.String()})
	if err != nil {
		return nil, err
	}
	return pointers(list.Items), nil
}

// schedule works out a placement's decisions as the scheduler is going to.
func (f *fleet) schedule(ref revision.Ref, p *clusterv1beta1.Placement, decisions []*clusterv1beta1.PlacementDecision) (none rollout.Selection, err error) {
	if strings.EqualFold(p.Annotations[clusterv1beta1.PlacementDisableAnnotation], "true") {
		return rollout.Select(p, decisions), nil
	}
	bound, err := f.boundSets(p.Namespace)
	if err != nil {
		return none, err
	}
	scores := cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{})
	policy, err := placement.Compile(p, bound, scorelisters.NewAddOnPlacementScoreLister(scores))
	if err != nil {
		return none, misconfigured{err, ref}
	}
	published, err := f.cluster.ClusterV1alpha1().AddOnPlacementScores(metav1.NamespaceAll).List(f.ctx, metav1.ListOptions{})
	for i := 0; err == nil && i < len(published.Items); i++ {
		err = scores.Add(&published.Items[i])
	}
	if err == nil && policy.OthersMatter() {
		decisions, err = f.listDecisions(f.ctx, metav1.NamespaceAll, nil)
	}
	if err != nil {
		return none, err
	}
	p, decisions = policy.Foresee(f.clusters, decisions, time.Now())
	return rollout.Select(p, decisions), nil
}

func (f *fleet) boundSets(namespace string) ([]*clusterv1beta2.ManagedClusterSet, error) {
	bindings, err := f.cluster.ClusterV1beta2().ManagedClusterSetBindings(namespace).List(f.ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	bound := sets.New[string]()
	for _, binding := range bindings.Items {
		bound.Insert(binding.Name)
	}
	for _, c := range f.writes {
		if c.Ref.Kind == revision.BindingKind && c.Ref.Namespace == namespace {
			if bound.Insert(c.Ref.Name); c.After == nil {
				bound.Delete(c.Ref.Name)
			}
		}
	}
	all, err := f.cluster.ClusterV1beta2().ManagedClusterSets().List(f.ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(pointers(all.Items), func(set *clusterv1beta2.ManagedClusterSet) bool { return !bound.Has(set.Name) }), nil
}

// Selections returns what the placements that a written revision bears on are to select, for its writer to wait for.
// One that is missing or misconfigured is left out.
func (s *Service) Selections(ctx context.Context, r *v1alpha1.AddOnRevision) (map[v1alpha1.ObjectRef]rollout.Selection, error) {
	record, err := s.ReadRecord(ctx, r)
	if err != nil {
		return nil, err
	}
	writes := record.Writes()
	placements := slices.DeleteFunc(record.State.Closure(r.Spec.AddOnNames()...), func(ref revision.Ref) bool {
		return ref.Kind != revision.PlacementKind || !slices.ContainsFunc(writes, func(c revision.Change) bool { return reshapes(c.Ref, ref) })
	})
	if len(placements) == 0 {
		return nil, nil
	}
	f, err := (&view{Service: s}).survey(ctx, nil, nil)
	if err != nil {
		return nil, err
	}
	for _, ref := range placements {
		if err := f.scheduleLive(ref); err != nil {
			return nil, err
		}
	}
	return f.selections, nil
}

func (f *fleet) scheduleLive(ref revision.Ref) error {
	p, err := f.cluster.ClusterV1beta1().Placements(ref.Namespace).Get(f.ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	decisions, err := f.listDecisions(f.ctx, ref.Namespace, labels.Set{clusterv1beta1.PlacementLabel: ref.Name})
	if err != nil {
		return err
	}
	selection, err := f.schedule(ref, p, decisions)
	if _, broken := errors.AsType[misconfigured](err); broken {
		return nil
	}
	f.selections[ref] = selection
	return err
}

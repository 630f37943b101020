package work

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apply"
	"github.com/wheelwright-ocm/wheelwright/pkg/render"
)

// setOf returns what a work wants, and for each of the set's objects its place among the work's manifests.
func setOf(work *workv1.ManifestWork) (set apply.Set, ordinals []int, failure *apply.Error) {
	objects := make([]*unstructured.Unstructured, len(work.Spec.Workload.Manifests))
	for i, manifest := range work.Spec.Workload.Manifests {
		objects[i] = &unstructured.Unstructured{}
		if objects[i].UnmarshalJSON(manifest.Raw) != nil {
			// The decoder's error would quote the manifest.
			return apply.Set{}, nil, &apply.Error{Message: fmt.Sprintf("manifests[%d] is not an object with an apiVersion and a kind", i)}
		}
		ordinals = append(ordinals, i)
	}
	slices.SortStableFunc(ordinals, func(a, b int) int { return render.CompareKinds(objects[a], objects[b]) })
	set = apply.Set{
		DefaultNamespace: metav1.NamespaceDefault,
		ManifestConfigs:  work.Spec.ManifestConfigs,
		DeleteOption:     work.Spec.DeleteOption,
		Executor:         work.Spec.Executor,
		Plain:            true,
		Frozen:           isComplete(work),
	}
	for _, ordinal := range ordinals {
		set.Objects = append(set.Objects, objects[ordinal])
	}
	return set, ordinals, nil
}

// isComplete says that a work has run its course, so that nothing of it is written any more.
func isComplete(work *workv1.ManifestWork) bool {
	return meta.IsStatusConditionTrue(work.Status.Conditions, workv1.WorkComplete) &&
		meta.IsStatusConditionTrue(work.Status.Conditions, workv1.WorkApplied)
}

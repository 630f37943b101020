package addon

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata/fake"
	"k8s.io/client-go/tools/cache"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/controllers/hub/hubapi"
	"github.com/wheelwright-ocm/wheelwright/pkg/rollout"
)

// A real API server cannot be made to hold one watch back, so this one is a fake.
func TestAReleaseDoesNotStartOnAPolicyThatIsOutOfDate(t *testing.T) {
	scheme := fake.NewTestScheme()
	if err := metav1.AddMetaToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	client := fake.NewSimpleMetadataClient(scheme, &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.SchemeGroupVersion.String(), Kind: "AddOnPolicy"},
		ObjectMeta: metav1.ObjectMeta{Name: "addon", ResourceVersion: "2"},
	})
	on := func(release string) *v1alpha1.AddOnRolloutStatus {
		return &v1alpha1.AddOnRolloutStatus{Placements: []v1alpha1.PlacementRollout{{Release: &v1alpha1.Release{ID: release}}}}
	}
	for name, test := range map[string]struct {
		release, cached string
		want            bool
	}{
		"the cache is current":   {"new", "2", true},
		"it has an older policy": {"new", "1", false},
		"it has none yet":        {"new", "", false},
		"the release is not new": {"old", "1", true},
	} {
		policy := control{v1alpha1.SchemeGroupVersion.WithResource("addonpolicies"), cache.ObjectName{Name: "addon"}, test.cached}
		r := &reconciler{api: &hubapi.API{Metadata: client}}
		got, err := r.confirm(t.Context(), rollout.Input{Memory: *on("old")}, rollout.Decision{Rollout: on(test.release)}, []control{policy})
		if err != nil || got != test.want {
			t.Errorf("%s: got %t, %v", name, got, err)
		}
	}
}

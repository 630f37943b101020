package deploy

import (
	"context"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/dynamic"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
)

// convertedCRDs are those whose versions differ. The addon API's other kinds have one schema under both names.
var convertedCRDs = []string{"clustermanagementaddons." + addonv1alpha1.GroupName, "managedclusteraddons." + addonv1alpha1.GroupName}

// addonCRDs serve v1beta1 through the conversion, and without one only the version that is stored.
func addonCRDs(conversion *apiextensionsv1.CustomResourceConversion) []*unstructured.Unstructured {
	crds := load("crds/addon/*.yaml")
	for _, crd := range crds {
		spec := crd.Object["spec"].(map[string]any)
		switch {
		case conversion == nil:
			spec["versions"] = slices.DeleteFunc(spec["versions"].([]any), func(version any) bool { return version.(map[string]any)["storage"] != true })
		case slices.Contains(convertedCRDs, crd.GetName()):
			content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(conversion)
			utilruntime.Must(err)
			spec["conversion"] = content
		}
	}
	return crds
}

// KeepConversion applies each addon CRD again whose conversion is another than this one, whoever changed it.
func KeepConversion(ctx context.Context, client dynamic.Interface, conversion *apiextensionsv1.CustomResourceConversion) error {
	for _, crd := range addonCRDs(conversion) {
		if !slices.Contains(convertedCRDs, crd.GetName()) {
			continue
		}
		err := applyUnless(ctx, client, crd, func(live *unstructured.Unstructured, _ string) bool {
			actual, _, _ := unstructured.NestedFieldNoCopy(live.Object, "spec", "conversion")
			return equality.Semantic.DeepEqual(actual, crd.Object["spec"].(map[string]any)["conversion"])
		})
		if err != nil {
			return fmt.Errorf("applying CRD %s: %w", crd.GetName(), err)
		}
	}
	return nil
}

package manifest

import (
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	addonv1beta1 "open-cluster-management.io/api/addon/v1beta1"
	kjson "sigs.k8s.io/json"

	"github.com/wheelwright-ocm/wheelwright/pkg/conversion"
)

// Normalize returns an object of the addon API's v1beta1 as v1alpha1, as the hub's webhook converts it, and any other
// object as it is. It refuses the unknown fields that a conversion would drop. Its argument stays as it was.
func Normalize(object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if object.GetAPIVersion() != addonv1beta1.GroupVersion.String() {
		return object, nil
	}
	result := object.DeepCopy()
	result.SetAPIVersion(addonv1alpha1.GroupVersion.String())
	var typed runtime.Object
	switch object.GetKind() {
	case "ClusterManagementAddOn":
		typed = &addonv1beta1.ClusterManagementAddOn{}
	case "ManagedClusterAddOn":
		typed = &addonv1beta1.ManagedClusterAddOn{}
	default:
		// The other kinds have one schema under both names.
		return result, nil
	}
	converted, err := convert(object, typed)
	if err != nil {
		return nil, err
	}
	result.SetAnnotations(converted.GetAnnotations())
	for _, key := range []string{"spec", "status"} {
		if delete(result.Object, key); converted.Object[key] != nil {
			result.Object[key] = converted.Object[key]
		}
	}
	return result, nil
}

func convert(object *unstructured.Unstructured, typed runtime.Object) (*unstructured.Unstructured, error) {
	text, err := json.Marshal(object.Object)
	if err != nil {
		return nil, err
	}
	unknown, err := kjson.UnmarshalStrict(text, typed, kjson.DisallowUnknownFields)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("%s has the wrong type", mismatch.Field)
	} else if err != nil {
		return nil, err
	} else if len(unknown) > 0 {
		return nil, unknown[0]
	}
	var addon conversion.Object
	if err := json.Unmarshal(text, &addon); err != nil {
		return nil, err
	}
	if addon, err = conversion.Convert(addon, addonv1alpha1.GroupVersion.String()); err != nil {
		return nil, err
	}
	if text, err = json.Marshal(addon); err != nil {
		return nil, err
	}
	converted := &unstructured.Unstructured{}
	return converted, utiljson.Unmarshal(text, &converted.Object)
}

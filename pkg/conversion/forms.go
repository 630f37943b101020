package conversion

import (
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/util/validation"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	addonv1beta1 "open-cluster-management.io/api/addon/v1beta1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
)

const (
	// installNamespaceAnnotation is where OCM's programs look for spec.installNamespace, which v1beta1 lacks.
	installNamespaceAnnotation = addonv1alpha1.GroupName + "/v1alpha1-install-namespace"

	keptAlphaAnnotation = v1alpha1.GroupName + "/v1alpha1-fields"
	keptBetaAnnotation  = v1alpha1.GroupName + "/v1beta1-fields"
)

type kindVersion struct{ kind, apiVersion string }

// form is one kind in one version.
type form struct {
	// spec and status name the fields that the other version lacks or writes otherwise.
	spec, status []string
	// keptAnnotation holds, on an object in the other version, those of them that it cannot express.
	keptAnnotation string
	// normalize writes fields as the Go types do, so that they can be compared as text. convert gives the other version.
	normalize, convert func(Object) (Object, error)
}

var forms = map[kindVersion]*form{
	{"ClusterManagementAddOn", addonv1alpha1.GroupVersion.String()}: newForm(keptAlphaAnnotation,
		[]string{"addOnConfiguration", "supportedConfigs"}, []string{"defaultconfigReferences"},
		addonv1beta1.Convert_v1alpha1_ClusterManagementAddOn_To_v1beta1_ClusterManagementAddOn),
	{"ClusterManagementAddOn", addonv1beta1.GroupVersion.String()}: newForm(keptBetaAnnotation,
		[]string{"defaultConfigs", "hostedModeAutoDiscovery"}, []string{"defaultConfigReferences"},
		addonv1beta1.Convert_v1beta1_ClusterManagementAddOn_To_v1alpha1_ClusterManagementAddOn),
	{"ManagedClusterAddOn", addonv1alpha1.GroupVersion.String()}: newForm(keptAlphaAnnotation,
		[]string{"installNamespace"}, []string{"addOnConfiguration", "configReferences", "registrations", "kubeClientDriver"},
		addonToBeta),
	{"ManagedClusterAddOn", addonv1beta1.GroupVersion.String()}: newForm(keptBetaAnnotation,
		nil, []string{"configReferences", "registrations"},
		addonToAlpha),
}

func newForm[From, To any](keptAnnotation string, spec, status []string, convert func(*From, *To, conversion.Scope) error) *form {
	return &form{
		spec: spec, status: status, keptAnnotation: keptAnnotation,
		normalize: typed(func(in, out *From, _ conversion.Scope) error {
			*out = *in
			return nil
		}),
		convert: typed(convert),
	}
}

func typed[From, To any](convert func(*From, *To, conversion.Scope) error) func(Object) (Object, error) {
	return func(object Object) (result Object, err error) {
		var in From
		var out To
		if err := recode(object, &in); err != nil {
			return Object{}, err
		}
		if err := convert(&in, &out, nil); err != nil {
			return Object{}, err
		}
		err = recode(&out, &result)
		return result, err
	}
}

func recode[From, To any](in From, out *To) error {
	text, err := json.Marshal(in)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, out)
}

func addonToBeta(in *addonv1alpha1.ManagedClusterAddOn, out *addonv1beta1.ManagedClusterAddOn, scope conversion.Scope) error {
	if err := addonv1beta1.Convert_v1alpha1_ManagedClusterAddOn_To_v1beta1_ManagedClusterAddOn(in, out, scope); err != nil {
		return err
	}
	delete(out.Annotations, installNamespaceAnnotation)
	if namespace := in.Spec.InstallNamespace; namespace != "" { //nolint:staticcheck // Deprecated, but still served.
		out.Annotations = annotate(out.Annotations, installNamespaceAnnotation, namespace)
	}
	return nil
}

func addonToAlpha(in *addonv1beta1.ManagedClusterAddOn, out *addonv1alpha1.ManagedClusterAddOn, scope conversion.Scope) error {
	if err := addonv1beta1.Convert_v1beta1_ManagedClusterAddOn_To_v1alpha1_ManagedClusterAddOn(in, out, scope); err != nil {
		return err
	}
	// What a conversion returns is stored without being checked against the schema.
	namespace := in.Annotations[installNamespaceAnnotation]
	if problems := validation.IsDNS1123Label(namespace); namespace != "" && len(problems) > 0 {
		return fmt.Errorf("the annotation %s is not a namespace's name: %s", installNamespaceAnnotation, strings.Join(problems, "; "))
	}
	out.Spec.InstallNamespace = namespace //nolint:staticcheck // Deprecated, but still served.
	delete(out.Annotations, installNamespaceAnnotation)
	for i, reference := range out.Status.ConfigReferences {
		if reference.DesiredConfig != nil {
			out.Status.ConfigReferences[i].ConfigReferent = reference.DesiredConfig.ConfigReferent
		}
	}
	return nil
}

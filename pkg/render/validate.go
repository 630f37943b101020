package render

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/pkg/health"
)

// validate refuses what a template's schema allows and an addon cannot honour.
func validate(spec *addonv1alpha1.AddOnTemplateSpec) error {
	if err := validateAgentSpec(&spec.AgentSpec); err != nil {
		return fmt.Errorf("agentSpec.%w", err)
	}
	if err := within("registration", len(spec.Registration), MaxRegistrations); err != nil {
		return err
	}
	for i, registration := range spec.Registration {
		if err := validateRegistration(registration); err != nil {
			return fmt.Errorf("registration[%d]: %w", i, err)
		}
	}
	return nil
}

func within(field string, count, limit int) error {
	if count > limit {
		return fmt.Errorf("%s has %d entries, over the limit of %d", field, count, limit)
	}
	return nil
}

func validateAgentSpec(spec *workv1.ManifestWorkSpec) error {
	orphans := len(orphaningRules(spec.DeleteOption))
	if err := cmp.Or(
		within("workload.manifests", len(spec.Workload.Manifests), MaxObjects),
		within("manifestConfigs", len(spec.ManifestConfigs), MaxObjects),
		within("deleteOption.selectivelyOrphans.orphaningRules", orphans, MaxObjects),
	); err != nil {
		return err
	}
	if option := spec.DeleteOption; option != nil {
		if option.TTLSecondsAfterFinished != nil {
			return errors.New("deleteOption.ttlSecondsAfterFinished cannot be set: an addon stays until it is removed")
		}
		if orphans > 0 && option.PropagationPolicy != workv1.DeletePropagationPolicyTypeSelectivelyOrphan &&
			option.PropagationPolicy != workv1.DeletePropagationPolicyTypeOrphan {
			return errors.New("deleteOption.selectivelyOrphans keeps nothing unless propagationPolicy is SelectivelyOrphan")
		}
	}
	if spec.Executor != nil && spec.Executor.Subject.ServiceAccount == nil {
		return errors.New("executor.subject needs a serviceAccount")
	}
	for i, option := range spec.ManifestConfigs {
		for j, rule := range option.ConditionRules {
			if err := health.Check(rule); err != nil {
				return fmt.Errorf("manifestConfigs[%d].conditionRules[%d]: %w", i, j, err)
			}
		}
	}
	return nil
}

func validateRegistration(registration addonv1alpha1.RegistrationSpec) error {
	switch registration.Type {
	case addonv1alpha1.RegistrationTypeCustomSigner:
		if signer := registration.CustomSigner; signer == nil || signer.SignerName == "" || signer.SigningCA.Name == "" {
			return errors.New("the type CustomSigner needs customSigner, with signerName and signingCA")
		}
		// The hub approves whatever subject the template names, and these signers' certificates are good for the hub itself.
		if strings.HasPrefix(registration.CustomSigner.SignerName, "kubernetes.io/") {
			return errors.New("a signer under kubernetes.io is not a custom one: use the type KubeClient")
		}
	case addonv1alpha1.RegistrationTypeKubeClient:
		if registration.KubeClient == nil {
			return nil
		}
		for i, permission := range registration.KubeClient.HubPermissions {
			if err := validatePermission(permission); err != nil {
				return fmt.Errorf("kubeClient.hubPermissions[%d]: %w", i, err)
			}
		}
	default:
		return fmt.Errorf("the type %q is neither KubeClient nor CustomSigner", registration.Type)
	}
	return nil
}

func validatePermission(permission addonv1alpha1.HubPermissionConfig) error {
	switch permission.Type {
	case addonv1alpha1.HubPermissionsBindingCurrentCluster:
		if binding := permission.CurrentCluster; binding == nil || binding.ClusterRoleName == "" {
			return errors.New("the type CurrentCluster needs currentCluster.clusterRoleName")
		}
	case addonv1alpha1.HubPermissionsBindingSingleNamespace:
		if binding := permission.SingleNamespace; binding == nil || binding.Namespace == "" || binding.RoleRef.Name == "" {
			return errors.New("the type SingleNamespace needs singleNamespace, with namespace and roleRef")
		}
		if namespace := permission.SingleNamespace.Namespace; namespace == v1alpha1.SystemNamespace || namespace == v1alpha1.SnapshotNamespace {
			return fmt.Errorf("the namespace %s holds the hub's secrets, and no addon is given rights there", namespace)
		}
	default:
		return fmt.Errorf("the type %q is neither CurrentCluster nor SingleNamespace", permission.Type)
	}
	return nil
}

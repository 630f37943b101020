package integration

import (
	"errors"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"

	"github.com/wheelwright-ocm/wheelwright/test/sandbox"
)

// manager plays the manager of an addon that is built with addon-framework. Its one config is a ConfigMap, which the
// hub leaves to it.
type manager struct{ *story }

var settingsKind = addonv1alpha1.ConfigGroupResource{Resource: "configmaps"}

// hashes publishes the hash of the config, as the manager does whenever that is edited.
func (m manager) hashes(hash string) {
	m.Helper()
	eventually(m.T, "a reference to put the hash in", func() error {
		addon := m.managementAddOn()
		if len(addon.Status.DefaultConfigReferences) == 0 || len(addon.Status.InstallProgressions) == 0 {
			return errors.New("there is none")
		}
		addon.Status.DefaultConfigReferences[0].DesiredConfig.SpecHash = hash
		addon.Status.InstallProgressions[0].ConfigReferences[0].DesiredConfig.SpecHash = hash
		_, err := hub.Addons.AddonV1alpha1().ClusterManagementAddOns().UpdateStatus(m.Context(), addon, metav1.UpdateOptions{})
		return err
	})
}

func (m manager) isGiven(cluster int, hash string) error {
	install, err := hub.Addons.AddonV1alpha1().ManagedClusterAddOns(m.clusters[cluster].Name).Get(m.Context(), m.name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if refs := install.Status.ConfigReferences; len(refs) != 1 || refs[0].DesiredConfig.SpecHash != hash {
		return fmt.Errorf("its references are %+v", refs)
	}
	return nil
}

// deploys waits for a cluster's turn, and writes its work.
func (m manager) deploys(cluster int, hash string) {
	m.Helper()
	eventually(m.T, "the cluster's turn", func() error { return m.isGiven(cluster, hash) })
	m.reports(cluster, "Configured", "True/ConfigurationsConfigured")
	m.work(cluster, "addon-NAME-deploy-0", "", hash)
	m.says(cluster, "ManifestApplied", metav1.ConditionTrue)
}

func (m manager) work(cluster int, name, labels, hash string) {
	m.Helper()
	m.managerWork(m.clusters[cluster].Name, name, labels, map[string]string{"configmaps/" + m.name + "/default": hash},
		`{workload: {manifests: [{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: `+name+`}, data: {hash: `+hash+`}}]}}`)
}

func (m manager) says(cluster int, conditionType string, status metav1.ConditionStatus) {
	m.Helper()
	must(m.T, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		install := m.installOn(cluster)
		install.Status.SupportedConfigs = []addonv1alpha1.ConfigGroupResource{settingsKind}
		install.Status.HealthCheck.Mode = addonv1alpha1.HealthCheckModeCustomized
		meta.SetStatusCondition(&install.Status.Conditions, metav1.Condition{Type: conditionType, Status: status, Reason: "Probed", Message: "so says its manager"})
		_, err := hub.Addons.AddonV1alpha1().ManagedClusterAddOns(install.Namespace).UpdateStatus(m.Context(), install, metav1.UpdateOptions{})
		return err
	}))
}

func TestAnAddonWithItsOwnManagerIsInstalledPacedAndFollowed(t *testing.T) {
	t.Parallel()
	m := manager{newStory(t, "own-manager", []*sandbox.Member{clusters[0], workClusters[0]})}
	m.apply(`
apiVersion: addon.open-cluster-management.io/v1alpha1
kind: ClusterManagementAddOn
metadata: {name: NAME}
spec:
  supportedConfigs: [{group: "", resource: configmaps, defaultConfig: {namespace: NAME, name: default}}]
  installStrategy: {type: Placements, placements: [` + on("all", oneByOne) + `]}`)
	m.hashes("one")
	m.deploys(0, "one")
	m.deploys(1, "one")
	m.completes()

	m.says(0, "Available", metav1.ConditionFalse)
	m.hashes("two")
	m.deploys(0, "two")
	m.reports(0, "Progressing", "True/Progressing: the addon is not available: so says its manager")
	m.reports(1, "Configured", "False/ConfigurationsNotConfigured")
	must(t, m.isGiven(1, "one"))

	// The second cluster's agent now runs on the first.
	m.patchInstall(1, `{"metadata": {"annotations": {"addon.open-cluster-management.io/hosting-cluster-name": "`+m.clusters[0].Name+`"}}}`)
	hosted := addonv1alpha1.AddonNamespaceLabelKey + ": " + m.clusters[1].Name
	m.work(0, "addon-NAME-deploy-hosting-0", hosted, "one")
	m.says(1, "HostingManifestApplied", metav1.ConditionTrue)
	m.says(0, "Available", metav1.ConditionTrue)
	m.deploys(1, "two")
	m.reports(1, "Progressing", "True/Progressing: addon-NAME-deploy-hosting-0: waiting for the addon's manager to give it these configs")
	m.work(0, "addon-NAME-deploy-hosting-0", hosted, "two")
	m.completes()
	same(t, "the last applied hash", "two", m.installOn(1).Status.ConfigReferences[0].LastAppliedConfig.SpecHash)

	m.variables("a", "a")
	m.override(0, "a")
	m.reports(0, "Progressing", "False/ConfigurationUnsupported: addondeploymentconfigs")
}

package integration

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	addonclient "open-cluster-management.io/api/client/addon/clientset/versioned"

	"github.com/wheelwright-ocm/wheelwright/deploy"
	"github.com/wheelwright-ocm/wheelwright/pkg/apis/wheelwright/v1alpha1"
	"github.com/wheelwright-ocm/wheelwright/test/sandbox"
)

const betaAddon = `
apiVersion: addon.open-cluster-management.io/v1beta1
kind: ClusterManagementAddOn
metadata: {name: beta}
spec:
  defaultConfigs:
    - {group: addon.open-cluster-management.io, resource: addondeploymentconfigs, namespace: default, name: first}
`

func TestAWriteThroughV1beta1KeepsTheAdmission(t *testing.T) {
	t.Parallel()
	s := newStory(t, "through-beta", clusters[:1])
	s.install(on("all"))
	before := s.installOn(0)
	addons := hub.Addons.AddonV1beta1().ManagedClusterAddOns(before.Namespace)
	must(t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		addon, err := addons.Get(t.Context(), s.name, metav1.GetOptions{})
		must(t, err)
		meta.SetStatusCondition(&addon.Status.Conditions, metav1.Condition{Type: "Noted", Status: metav1.ConditionTrue, Reason: "ByAKlusterlet"})
		_, err = addons.UpdateStatus(t.Context(), addon, metav1.UpdateOptions{})
		return err
	}))
	after := s.installOn(0)
	same(t, "the new condition", true, meta.IsStatusConditionTrue(after.Status.Conditions, "Noted"))
	same(t, "related objects", before.Status.RelatedObjects, after.Status.RelatedObjects)
	same(t, "config references", before.Status.ConfigReferences, after.Status.ConfigReferences)
	same(t, "spec", before.Spec, after.Spec)
	same(t, "annotations", before.Annotations, after.Annotations)
}

func TestTwoDefaultConfigsOfOneKindAreRefused(t *testing.T) {
	t.Parallel()
	create := hub.Kubectl(t.Context(), "create", "-f", "-")
	create.Stdin = strings.NewReader(betaAddon + "    - {group: addon.open-cluster-management.io, resource: addondeploymentconfigs, namespace: default, name: second}")
	if got := execute(t, create); got.code == 0 || !strings.Contains(got.stderr, "spec.defaultConfigs[1]: Duplicate value") {
		t.Errorf("got %+v", got)
	}
}

// bareHub is an API server of the test's own, on which bin/hub may run.
type bareHub struct {
	*sandbox.Cluster
	t      *testing.T
	addons addonclient.Interface
}

func newBareHub(t *testing.T, name string) bareHub {
	t.Helper()
	cluster, err := fleet.StartCluster(t.Context(), name, sandbox.ClusterOptions{NoControllerManager: true, NoKubelet: true, Audit: true})
	must(t, err)
	t.Cleanup(cluster.APIServer.Kill)
	return bareHub{Cluster: cluster, t: t, addons: addonclient.NewForConfigOrDie(cluster.Config)}
}

func (h bareHub) run(name string, flags ...string) *sandbox.Program {
	h.t.Helper()
	must(h.t, deploy.Apply(h.t.Context(), h.Dynamic, deploy.HubRBAC()...))
	program, err := h.RunHub(h.t.Context(), name, flags...)
	must(h.t, err)
	h.t.Cleanup(program.Kill)
	must(h.t, program.WaitReady(h.t.Context()))
	return program
}

func logSays(t *testing.T, process, text string) {
	t.Helper()
	eventually(t, process+" to say "+text, func() error {
		log, err := os.ReadFile(filepath.Join(fleet.Dir, "logs", process+".log"))
		if err == nil && !strings.Contains(string(log), text) {
			return errors.New(string(log))
		}
		return err
	})
}

func TestV1beta1IsServedByAnyReplicaThatCanBeCalledBack(t *testing.T) {
	t.Parallel()
	h, ctx := newBareHub(t, "callback"), t.Context()
	readBeta := func() error {
		_, err := h.addons.AddonV1beta1().ClusterManagementAddOns().Get(ctx, "beta", metav1.GetOptions{})
		return err
	}
	resolves := func(config string) {
		t.Helper()
		eventually(t, "the hub to resolve the config "+config, func() error {
			addon, err := h.addons.AddonV1alpha1().ClusterManagementAddOns().Get(ctx, "beta", metav1.GetOptions{})
			if err == nil && (len(addon.Status.DefaultConfigReferences) != 1 || addon.Status.DefaultConfigReferences[0].DesiredConfig.Name != config) {
				return errors.New("it has not")
			}
			return err
		})
	}
	setDefault := func(config string) {
		t.Helper()
		same(t, "kubectl's complaint", "", kubectl(t, h, "patch", "clustermanagementaddons.v1alpha1.addon.open-cluster-management.io", "beta", "--type=json",
			`--patch=[{"op":"replace","path":"/spec/supportedConfigs/0/defaultConfig/name","value":"`+config+`"}]`).stderr)
	}

	// The leader names the address of a standby, as a Service may.
	standbyAddress, err := fleet.ReserveAddress()
	must(t, err)
	advertise := "--advertise-url=https://" + standbyAddress.String()
	leader := h.run("callback-leader", advertise)
	standby, err := h.RunHub(ctx, "callback-standby", advertise, "--listen="+standbyAddress.String())
	must(t, err)
	t.Cleanup(standby.Kill)
	eventually(t, "an addon to be written through v1beta1", func() error { return h.ApplyYAML(ctx, betaAddon) })
	resolves("first")

	bundle := func() string {
		return kubectl(t, h, "get", "crd", "clustermanagementaddons.addon.open-cluster-management.io", "-o=jsonpath={..caBundle}").stdout
	}
	first := bundle()
	must(t, h.Kube.CoreV1().Secrets(v1alpha1.SystemNamespace).Delete(ctx, "wheelwright-webhook-ca", metav1.DeleteOptions{}))
	eventually(t, "a lost authority to be replaced", func() error {
		if bundle() == first {
			return errors.New("the CRD has the old one")
		}
		return readBeta()
	})

	standby.Kill()
	must(t, leader.Restart())
	setDefault("while-the-webhook-is-down")
	resolves("while-the-webhook-is-down")

	must(t, leader.Stop())
	h.run("callback-unreachable", "--advertise-url=")
	logSays(t, "callback-unreachable", "Not serving v1beta1")
	eventually(t, "v1beta1 to go", func() error { return wantNotFound(readBeta()) })
	setDefault("without-v1beta1")
	resolves("without-v1beta1")
}

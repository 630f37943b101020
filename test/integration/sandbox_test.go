package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wheelwright-ocm/wheelwright/test/sandbox"
)

func TestTheProgramsRunAsTheirServiceAccounts(t *testing.T) {
	t.Parallel()
	for cluster, user := range map[anyCluster]string{hub: sandbox.HubUser, clusters[0]: sandbox.AgentUser} {
		if len(writes(t, cluster, func(w sandbox.Write) bool { return w.User == user })) == 0 {
			t.Errorf("the audit log has no write by %s", user)
		}
	}
}

func TestAnAddedClusterCatchesUpAfterItsAgentWasKilledAndCutOff(t *testing.T) {
	t.Parallel()
	cluster := addCluster(t, "sandbox-extra")
	cluster.CutOff()
	cluster.Agent.Kill()
	apply(t, cluster, `{apiVersion: cluster.open-cluster-management.io/v1alpha1, kind: ClusterClaim, metadata: {name: region}, spec: {value: north}}`)
	must(t, cluster.Agent.Start())
	cluster.Reconnect()
	eventually(t, "the claim to reach the hub", func() error {
		got := kubectl(t, hub, "get", "managedcluster", cluster.Name, `-o=jsonpath={.status.clusterClaims[?(@.name=="region")].value}`)
		if got.stdout != "north" {
			return fmt.Errorf("kubectl gave %+v", got)
		}
		return nil
	})
}

func TestAddonctlFailsOnAnUnknownCommand(t *testing.T) {
	t.Parallel()
	if got := addonctl(t, "frobnicate"); got.code == 0 || !strings.Contains(got.stderr, "frobnicate") {
		t.Errorf("got %+v, want a failure that names the command", got)
	}
}

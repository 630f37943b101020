// Package registration is the protocol by which a cluster and its addons become known to a hub: their identities, their
// requests for a certificate, and an addon's rights. It is OCM's, so that either project's agent can join either project's hub.
package registration

import (
	"crypto/x509/pkix"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
)

const (
	// BootstrapGroup holds the tokens with which a cluster asks to join.
	BootstrapGroup = "system:bootstrappers:managedcluster"
	// LeaseName is the Lease that a cluster renews in its namespace on the hub.
	LeaseName = "managed-cluster-lease"
	// DefaultLeaseDuration holds for a cluster that states none.
	DefaultLeaseDuration = time.Minute
	// MaxLeaseDuration is the longest that a joining cluster may ask for.
	MaxLeaseDuration = time.Hour

	identityPrefix = "system:open-cluster-management:"
	// fleet is the name in the group that all clusters share. A cluster of that name would share its rights with all.
	fleet = "managed-clusters"
)

// Group is the group to which a cluster's rights are bound.
func Group(cluster string) string { return identityPrefix + cluster }

// Subject is the subject of an agent's client certificate.
func Subject(cluster, agent string) pkix.Name {
	return pkix.Name{CommonName: Group(cluster) + ":" + agent, Organization: []string{Group(cluster), Group(fleet)}}
}

// CheckName says why a cluster cannot have a name, which is also that of its namespace on the hub.
func CheckName(name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("cluster name %q must be at most 63 lower-case letters, digits and hyphens, with no hyphen at either end", name)
	}
	reservedPrefix := slices.ContainsFunc([]string{"kube-", "openshift-", "open-cluster-management", "wheelwright-"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	if reservedPrefix || name == "default" || name == fleet {
		return fmt.Errorf("cluster name %q is reserved for the hub's own use", name)
	}
	return nil
}

// LeaseDuration is how often a cluster renews its lease.
func LeaseDuration(cluster *clusterv1.ManagedCluster) time.Duration {
	if cluster.Spec.LeaseDurationSeconds <= 0 {
		return DefaultLeaseDuration
	}
	return time.Duration(cluster.Spec.LeaseDurationSeconds) * time.Second
}

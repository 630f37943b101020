package registration

import (
	"errors"
	"fmt"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
)

// ErrNoRequest says that no agent has asked to join under a name, or none in due form.
var ErrNoRequest = errors.New("no agent has asked to join under this name")

// RequestToApprove returns the one request that accepting a cluster approves, from those that carry its label. It
// returns none, and no error, if the cluster's agent already has a certificate.
func RequestToApprove(cluster *clusterv1.ManagedCluster, requests []certificatesv1.CertificateSigningRequest) (*certificatesv1.CertificateSigningRequest, error) {
	var pending []*certificatesv1.CertificateSigningRequest
	var names []string
	agents, none := sets.New[string](), ErrNoRequest
	for i := range requests {
		csr := &requests[i]
		if FromCluster(csr) || ForAddOn(csr) {
			continue
		}
		agent, err := CheckRequest(csr)
		switch outcome := Outcome(csr); {
		case err != nil:
			none = fmt.Errorf("%w; request %s is refused: %w", ErrNoRequest, csr.Name, err)
			continue
		case outcome == "":
			pending = append(pending, csr)
		case outcome != certificatesv1.CertificateApproved:
			continue
		}
		agents.Insert(agent)
		names = append(names, csr.Name)
	}
	switch {
	case len(pending) == 0 && (agents.Len() > 0 || meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1.ManagedClusterConditionJoined)):
		return nil, nil
	case len(pending) == 0:
		return nil, none
	// Anyone who can read a request can copy its subject, so two pending ones are rivals even if their subjects agree.
	case len(pending) > 1 || agents.Len() > 1:
		return nil, fmt.Errorf("several agents claim this name, in requests %s: the right agent logs its request's name; remove the others with `kubectl delete csr`", strings.Join(names, ", "))
	case meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1.ManagedClusterConditionAvailable):
		return nil, fmt.Errorf("an agent is alive under this name, and request %[1]s claims it too: if that is meant, run `kubectl certificate approve %[1]s`, or else `kubectl delete csr %[1]s`", pending[0].Name)
	}
	return pending[0], nil
}

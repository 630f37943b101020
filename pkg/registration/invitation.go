package registration

import (
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// InvitationSecret, in the agent's namespace, holds its Invitation.
const InvitationSecret = "wheelwright-bootstrap"

const invitationFormat = "v1"

// errKubeconfig stands for the parser's error, which could quote the token.
var errKubeconfig = errors.New("its kubeconfig is not valid")

// Invitation is what `addonctl join` leaves on a cluster for its agent.
type Invitation struct {
	// ID changes when the cluster must join afresh: a certificate obtained under another ID is not used.
	ID            string
	ClusterName   string
	LeaseDuration time.Duration
	// Kubeconfig says where the hub is, and holds a bootstrap token.
	Kubeconfig string
}

// Data returns the invitation as a Secret's data.
func (i Invitation) Data() map[string][]byte {
	return map[string][]byte{
		"format":         []byte(invitationFormat),
		"id":             []byte(i.ID),
		"cluster-name":   []byte(i.ClusterName),
		"lease-duration": []byte(i.LeaseDuration.String()),
		"kubeconfig":     []byte(i.Kubeconfig),
	}
}

// ParseInvitation reads what Data wrote.
func ParseInvitation(data map[string][]byte) (Invitation, error) {
	if format := string(data["format"]); format != invitationFormat {
		return Invitation{}, fmt.Errorf("its format is %q, and this version reads only %s", format, invitationFormat)
	}
	lease, err := time.ParseDuration(string(data["lease-duration"]))
	if err != nil {
		return Invitation{}, fmt.Errorf("lease-duration: %w", err)
	}
	i := Invitation{ID: string(data["id"]), ClusterName: string(data["cluster-name"]), LeaseDuration: lease, Kubeconfig: string(data["kubeconfig"])}
	_, err = i.HubConfig()
	return i, errors.Join(CheckName(i.ClusterName), CheckLeaseDuration(lease), err)
}

// HubConfig connects to the hub with the bootstrap token.
func (i Invitation) HubConfig() (*rest.Config, error) {
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(i.Kubeconfig))
	if err != nil {
		return nil, errKubeconfig
	}
	return config, nil
}

// HubAddress says where the hub is and how to recognise it, without the token.
func (i Invitation) HubAddress() (*clientcmdapi.Cluster, error) {
	config, err := clientcmd.Load([]byte(i.Kubeconfig))
	if err != nil || clientcmdapi.MinifyConfig(config) != nil {
		return nil, errKubeconfig
	}
	return config.Clusters[config.Contexts[config.CurrentContext].Cluster], nil
}

// CheckLeaseDuration says why a joining cluster cannot have a lease duration.
func CheckLeaseDuration(d time.Duration) error {
	if d < time.Second || d > MaxLeaseDuration || d%time.Second != 0 {
		return fmt.Errorf("the lease duration must be whole seconds from 1s to %s, not %s", MaxLeaseDuration, d)
	}
	return nil
}

package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/wheelwright-ocm/wheelwright/deploy"
	"github.com/wheelwright-ocm/wheelwright/test/sandbox"
)

// otherAccount is a service account, as the hub's is, which gives both the same priority with the API server.
const otherAccount = `
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: default, name: other}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: other}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, namespace: default, name: other}]
`

const (
	ownPort     = "{port}"
	webhookPort = "{webhook-port}"
)

// startOther runs the other manager. Without a webhook among its commands, the addon API is served as v1alpha1 alone.
func (b *bench) startOther(ctx context.Context) error {
	if b.others != nil {
		var err error
		for _, p := range b.others {
			err = errors.Join(err, p.Start())
		}
		return errors.Join(err, b.otherListens(ctx))
	}
	kubeconfig, err := otherKubeconfig(ctx, b.plane, b.api)
	if err != nil {
		return err
	}
	address, err := b.plane.ReserveAddress()
	if err != nil {
		return err
	}
	chain, key, err := cert.GenerateSelfSignedCertKey(address.Addr().String(), nil, nil)
	if err != nil {
		return err
	}
	certs := b.plane.Dir
	if err := errors.Join(os.WriteFile(filepath.Join(certs, "tls.crt"), chain, 0o600), os.WriteFile(filepath.Join(certs, "tls.key"), key, 0o600)); err != nil {
		return err
	}
	var conversion *apiextensionsv1.CustomResourceConversion
	if slices.ContainsFunc(b.otherManager, func(c string) bool { return strings.Contains(c, webhookPort) }) {
		b.otherAddresses = []string{address.String()}
		conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter, Webhook: &apiextensionsv1.WebhookConversion{
			ClientConfig:             &apiextensionsv1.WebhookClientConfig{URL: new("https://" + address.String() + "/convert"), CABundle: chain},
			ConversionReviewVersions: []string{"v1"},
		}}
	}
	if err := deploy.KeepConversion(ctx, b.api.Dynamic, conversion); err != nil {
		return err
	}
	others, addresses, err := runCommands(b.plane, b.otherManager, "{kubeconfig}", kubeconfig, webhookPort, fmt.Sprint(address.Port()), "{webhook-certs}", certs)
	if err != nil {
		return err
	}
	b.others, b.manager, b.otherAddresses = others, others, append(b.otherAddresses, addresses...)
	return b.otherListens(ctx)
}

// otherListens returns when the other manager has started, as far as that shows from outside.
func (b *bench) otherListens(ctx context.Context) error {
	for _, address := range b.otherAddresses {
		err := b.waiter().until(ctx, pollInterval, func(ctx context.Context) (string, error) {
			connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
			if err != nil {
				return fmt.Sprintf("the other manager to listen: %v", err), nil
			}
			return "", connection.Close()
		})
		if err != nil {
			return err
		}
	}
	_, err := b.quiet(ctx, 3)
	return err
}

func otherKubeconfig(ctx context.Context, plane *sandbox.ControlPlane, cluster *sandbox.Cluster) (string, error) {
	if err := cluster.ApplyYAML(ctx, otherAccount); err != nil {
		return "", err
	}
	config, err := cluster.ServiceAccountConfig(ctx, "default", "other")
	if err != nil {
		return "", err
	}
	return writeKubeconfig(plane, cluster, "other", config)
}

func writeKubeconfig(plane *sandbox.ControlPlane, cluster *sandbox.Cluster, name string, config *rest.Config) (string, error) {
	path := filepath.Join(plane.Dir, name+".kubeconfig")
	return path, cluster.WriteKubeconfig(path, config)
}

// runCommands splits each command at white space, and fills in the pairs of placeholder and value, and a port of its own.
func runCommands(plane *sandbox.ControlPlane, commands []string, pairs ...string) (processes []*sandbox.Process, addresses []string, err error) {
	for i, command := range commands {
		address, err := plane.ReserveAddress()
		if err != nil {
			return nil, nil, err
		}
		if strings.Contains(command, ownPort) {
			addresses = append(addresses, address.String())
		}
		words, placeholders := strings.Fields(command), strings.NewReplacer(append(pairs, ownPort, fmt.Sprint(address.Port()))...)
		for j := range words {
			words[j] = placeholders.Replace(words[j])
		}
		p, err := plane.Run(fmt.Sprint("other-", i+1), words[0], words[1:]...)
		if err != nil {
			return nil, nil, err
		}
		processes = append(processes, p)
	}
	return processes, addresses, nil
}

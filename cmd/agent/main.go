// Command agent joins a cluster to a Wheelwright hub and runs the addons that the hub gives it.
package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/component-base/cli"

	"github.com/wheelwright-ocm/wheelwright/pkg/controllers/agent"
	"github.com/wheelwright-ocm/wheelwright/pkg/registration"
)

func main() {
	var kubeconfig string
	var options agent.Options
	command := &cobra.Command{
		Use:   "agent",
		Short: "Run Wheelwright's agent. It finds its hub in the Secret that `addonctl join` writes.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return agent.Run(ctx, config, options)
		},
	}
	flags := command.Flags()
	flags.StringVar(&kubeconfig, "kubeconfig", "", "kubeconfig of the agent's own cluster; without it, the pod's service account")
	flags.StringVar(&options.Listen, "listen", "", "`HOST:PORT` for /healthz, /readyz and /metrics; without it they are not served")
	flags.DurationVar(&options.CertificateLifetime, "certificate-lifetime", 0, "lifetime to ask for the cluster's and its addons' credentials, at least 10m; without it, the signer's own")
	flags.StringVar(&options.AddonDriver, "addon-driver", registration.DriverCSR, "how addons get their credentials for the hub: `csr|token`")
	flags.StringVar(&options.HubKubeconfig, "hub-kubeconfig", "", "run beside a klusterlet, with the credentials for the hub that it keeps in this `FILE`")
	flags.StringVar(&options.ClusterName, "cluster-name", "", "the cluster's name on the hub; only with --hub-kubeconfig")
	os.Exit(cli.Run(command))
}

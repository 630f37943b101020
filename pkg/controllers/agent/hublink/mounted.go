package hublink

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"
)

const mountPoll = 2 * time.Second

// Follow calls run with a config for the hub from a kubeconfig that someone else maintains. When that file or one
// that it names changes, it ends run's context and calls it again.
func Follow(ctx context.Context, kubeconfig string, run func(context.Context, *rest.Config) error) error {
	current, err := readMounted(kubeconfig)
	for err == nil && ctx.Err() == nil {
		link := &Link{host: current.Host, authenticated: true}
		if link.transport, err = rest.TransportFor(current.Config); err != nil {
			return fmt.Errorf("reading the hub's kubeconfig: %w", err)
		}
		runCtx, stop := context.WithCancel(ctx)
		next := make(chan *mounted, 1)
		go func(current *mounted) {
			defer stop()
			next <- awaitChange(runCtx, kubeconfig, current)
		}(current)
		err = run(runCtx, link.Config())
		stop()
		if current = <-next; current == nil {
			return err
		}
		err = nil
		klog.FromContext(ctx).Info("The credentials for the hub have changed; connecting again")
	}
	return err
}

// awaitChange returns nil if the context ends first. Files that cannot be used are taken to be halfway through an update.
func awaitChange(ctx context.Context, kubeconfig string, current *mounted) (changed *mounted) {
	_ = wait.PollUntilContextCancel(ctx, mountPoll, false, func(context.Context) (bool, error) {
		next, err := readMounted(kubeconfig)
		if err != nil {
			klog.FromContext(ctx).Error(err, "Keeping the credentials that the agent has")
		} else if !next.equals(current) {
			changed = next
		}
		return changed != nil, nil
	})
	return changed
}

// mounted is a kubeconfig, and what it amounts to with the files that it names read in.
type mounted struct {
	*rest.Config
	file *clientcmdapi.Config
}

func (m *mounted) equals(other *mounted) bool {
	return reflect.DeepEqual(m.file, other.file) && reflect.DeepEqual(m.TLSClientConfig, other.TLSClientConfig) && m.BearerToken == other.BearerToken
}

// readMounted does without client-go's usual loading, which takes an empty file to mean the pod's own cluster.
func readMounted(kubeconfig string) (*mounted, error) {
	var m mounted
	var err error
	if m.file, err = (&clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}).Load(); err == nil {
		m.Config, err = clientcmd.NewDefaultClientConfig(*m.file, nil).ClientConfig()
	}
	if err == nil {
		err = rest.LoadTLSFiles(m.Config)
	}
	if err == nil {
		_, err = rest.TLSConfigFor(m.Config)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the hub's kubeconfig: %w", err)
	}
	return &m, nil
}

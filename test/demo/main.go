// Command demo takes an example addon through an install, an upgrade, a broken release and a rollback, on a sandbox.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/wheelwright-ocm/wheelwright/test/sandbox"
)

func main() {
	keep := flag.Bool("keep", false, "stay up afterwards, until interrupted")
	flag.Parse()
	if err := run(*keep); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(keep bool) error {
	// A closed pipe, as from `make demo | head`, must also end in a clean-up.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	root, err := sandbox.Root()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "wheelwright-demo-")
	if err != nil {
		return err
	}

	err = show(ctx, root, dir, keep)
	switch {
	case err == nil:
		return os.RemoveAll(dir)
	case ctx.Err() != nil:
		return errors.Join(errors.New("interrupted"), os.RemoveAll(dir))
	default:
		return fmt.Errorf("%w\nThe logs are in %s/logs", err, dir)
	}
}

func show(ctx context.Context, root, dir string, keep bool) error {
	heading("Starting a hub and three clusters: real API servers and controllers, with simulated nodes")
	fleet, err := sandbox.Start(ctx, sandbox.Options{Dir: dir, Clusters: 3})
	if err != nil {
		return err
	}
	defer fleet.Stop()
	t := &tour{fleet: fleet, root: root}
	if err := t.run(ctx); err != nil {
		return err
	}

	heading("Looking around")
	if !keep {
		fmt.Println("This fleet now shuts down. `make demo KEEP=1` leaves it up, for commands such as:")
		dir = "DIR"
	}
	fmt.Printf(`
  export PATH=%[1]s/bin:%[1]s/.cache/bin:$PATH KUBECONFIG=%[2]s/hub.kubeconfig
  addonctl status hello --clusters
  addonctl history
  kubectl get managedclusters
  kubectl get managedclusteraddons --all-namespaces
  kubectl get addonrollout hello -o yaml
  kubectl --kubeconfig %[2]s/cluster1.kubeconfig get pods -n hello
`, root, dir)
	if keep {
		fmt.Println("\nPress Ctrl-C to stop.")
		<-ctx.Done()
	}
	return nil
}

// Package sandbox runs real Kubernetes control planes, and a Wheelwright fleet on them, as local processes for the
// tests, the demo and the benchmark.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
)

// etcd asks for no credentials, so it listens on a socket in the private state directory and not on a port. The name
// is relative to that directory, where every process runs, because a socket's path may be only about 100 bytes long.
// etcd wants it to look like a host and a port.
const etcdSocket = "etcd:0"

// ControlPlane is one etcd, the clusters that are stored in it, and whatever else runs under its supervision.
type ControlPlane struct {
	// Dir holds the kubeconfigs, and a log for each process in logs/.
	Dir string
	// Etcd stores all the clusters.
	Etcd *Process

	root  string
	files *directory
	state string

	mu        sync.Mutex
	stopped   bool
	cleanups  []func()
	processes []*Process
}

// StartControlPlane starts an etcd that keeps its data in dir and never waits for the disk. Here and in all of this
// package, a context bounds the start alone: what has started runs until Stop.
func StartControlPlane(ctx context.Context, dir string) (*ControlPlane, error) {
	return startControlPlane(ctx, dir, false)
}

// StartDurableControlPlane is StartControlPlane with an etcd that syncs each write, as one in production does.
func StartDurableControlPlane(ctx context.Context, dir string) (*ControlPlane, error) {
	return startControlPlane(ctx, dir, true)
}

func startControlPlane(ctx context.Context, dir string, fsync bool) (*ControlPlane, error) {
	root, err := Root()
	if err != nil {
		return nil, err
	}
	files, err := openDirectory(dir)
	if err != nil {
		return nil, err
	}
	cp := &ControlPlane{Dir: files.path, root: root, files: files, cleanups: []func(){files.close}}
	if err := cp.startEtcd(ctx, fsync); err != nil {
		cp.Stop()
		return nil, err
	}
	return cp, nil
}

func (cp *ControlPlane) startEtcd(ctx context.Context, fsync bool) (err error) {
	if _, err := os.Stat(cp.Tool("etcd")); err != nil {
		return fmt.Errorf("the control plane is not installed; run `make sandbox`: %w", err)
	}
	if cp.state, err = cp.files.claim("state"); err != nil {
		return err
	}
	if err := os.Mkdir(cp.state, 0o700); err != nil {
		return err
	}
	cp.Etcd, err = cp.Run("etcd", cp.Tool("etcd"),
		"--data-dir=etcd",
		"--listen-client-urls=unix://"+etcdSocket,
		"--advertise-client-urls=unix://"+etcdSocket,
		"--listen-peer-urls=unix://etcd-peer:0",
		"--enable-grpc-gateway=false",
		"--unsafe-no-fsync="+strconv.FormatBool(!fsync),
		"--quota-backend-bytes="+strconv.FormatInt(8<<30, 10),
		// As kubeadm sets it: it keeps the watch caches of quiet resources fresh.
		"--watch-progress-notify-interval=5s",
		"--log-level=warn",
	)
	if err != nil {
		return err
	}
	return cp.Etcd.WaitUntil(ctx, "listening", func(context.Context) error {
		_, err := os.Stat(cp.EtcdSocket())
		return err
	})
}

// EtcdSocket returns the path of the socket on which etcd serves its clients and its metrics.
func (cp *ControlPlane) EtcdSocket() string { return filepath.Join(cp.state, etcdSocket) }

// Tool returns the path of a Kubernetes program, such as kubectl.
func (cp *ControlPlane) Tool(name string) string {
	return filepath.Join(cp.root, ".cache", "bin", name)
}

// Binary returns the path of one of Wheelwright's programs, as `make build` leaves it.
func (cp *ControlPlane) Binary(name string) string {
	return filepath.Join(cp.root, "bin", name)
}

// Stop kills every process, the newest first, and returns when all are gone. It leaves the logs.
func (cp *ControlPlane) Stop() {
	cp.mu.Lock()
	defer cp.mu.Unlock()
	for _, cleanup := range slices.Backward(cp.cleanups) {
		cleanup()
	}
	cp.stopped, cp.cleanups = true, nil
}

// onStop has Stop call cleanup. If Stop has already run, it calls cleanup itself and fails.
func (cp *ControlPlane) onStop(cleanup func()) error {
	cp.mu.Lock()
	defer cp.mu.Unlock()
	if cp.stopped {
		cleanup()
		return errors.New("the sandbox has stopped")
	}
	cp.cleanups = append(cp.cleanups, cleanup)
	return nil
}

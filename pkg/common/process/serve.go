// Package process gives the hub and the agent their endpoints and their leader election.
package process

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"k8s.io/component-base/metrics/legacyregistry"
	_ "k8s.io/component-base/metrics/prometheus/clientgo" // Registers the client, work queue and leader election metrics.
	"k8s.io/klog/v2"
)

// Serve calls run, and meanwhile serves /healthz, /readyz and /metrics at the address, unless that is empty.
// What run returns once the context has ended is the noise of shutting down, and is dropped.
func Serve(ctx context.Context, address string, run func(ready func()) error) error {
	var ready atomic.Bool
	if address != "" {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
		if err != nil {
			return fmt.Errorf("serving health and metrics: %w", err)
		}
		logger := klog.FromContext(ctx)
		logger.Info("Serving health and metrics", "address", listener.Addr().String())
		server := &http.Server{Handler: endpoints(&ready), ReadHeaderTimeout: 10 * time.Second}
		go func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				logger.Error(err, "Stopped serving health and metrics")
			}
		}()
		defer func() { _ = server.Close() }()
	}
	if err := run(func() { ready.Store(true) }); ctx.Err() == nil {
		return err
	}
	return nil
}

func endpoints(ready *atomic.Bool) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", legacyregistry.Handler())
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !ready.Load() {
			http.Error(w, "starting", http.StatusServiceUnavailable)
		}
	})
	return mux
}

// Package process gives the hub and the agent their endpoints and their leader election.
package process

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/soheilhy/cmux"
	"k8s.io/component-base/metrics/legacyregistry"
	_ "k8s.io/component-base/metrics/prometheus/clientgo" // Registers the client, work queue and leader election metrics.
	"k8s.io/klog/v2"
)

const headerTimeout = 10 * time.Second

// Secure is what a process serves over TLS.
type Secure struct {
	Handler     http.Handler
	Certificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)
}

// Serve calls run, and meanwhile serves /healthz, /readyz and /metrics at the address, unless that is empty. Connections to
// the same address that speak TLS go to secure, which may be nil. With profiling, /debug/pprof/ answers peers on loopback.
// What run returns once the context has ended is the noise of shutting down, and is dropped.
func Serve(ctx context.Context, address string, secure *Secure, profiling bool, run func(ready func()) error) error {
	if profiling && address == "" {
		return errors.New("--profiling needs --listen")
	}
	var ready atomic.Bool
	if address != "" {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
		if err != nil {
			return fmt.Errorf("serving health and metrics: %w", err)
		}
		klog.FromContext(ctx).Info("Serving health and metrics", "address", listener.Addr().String())
		defer serve(listener, endpoints(&ready, profiling), secure)()
	}
	if err := run(func() { ready.Store(true) }); ctx.Err() == nil {
		return err
	}
	return nil
}

// serve drops its servers' errors: they retry what is temporary, and so return only when the listener is closed.
func serve(listener net.Listener, plain http.Handler, secure *Secure) (stop func()) {
	protocols := cmux.New(listener)
	protocols.SetReadTimeout(headerTimeout)
	secureServer := &http.Server{ReadHeaderTimeout: headerTimeout}
	if secure != nil {
		secureServer.Handler = secure.Handler
		// A handler that relies on a client's certificate verifies it.
		secureServer.TLSConfig = &tls.Config{GetCertificate: secure.Certificate, MinVersion: tls.VersionTLS12, ClientAuth: tls.RequestClientCert}
		connections := protocols.Match(cmux.TLS())
		go func() { _ = secureServer.ServeTLS(connections, "", "") }()
	}
	plainServer, connections := &http.Server{Handler: plain, ReadHeaderTimeout: headerTimeout}, protocols.Match(cmux.Any())
	go func() { _ = plainServer.Serve(connections) }()
	go func() { _ = protocols.Serve() }()
	return func() {
		protocols.Close()
		_, _ = plainServer.Close(), secureServer.Close()
	}
}

func endpoints(ready *atomic.Bool, profiling bool) http.Handler {
	mux := http.NewServeMux()
	if profiling {
		mux.HandleFunc("GET /debug/pprof/", onLoopback(pprof.Index))
		mux.HandleFunc("GET /debug/pprof/profile", onLoopback(pprof.Profile))
	}
	mux.Handle("GET /metrics", legacyregistry.Handler())
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !ready.Load() {
			http.Error(w, "starting", http.StatusServiceUnavailable)
		}
	})
	return mux
}

// onLoopback keeps a handler to the machine or pod itself, which kubectl port-forward reaches.
func onLoopback(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if peer, err := netip.ParseAddrPort(r.RemoteAddr); err != nil || !peer.Addr().IsLoopback() {
			http.Error(w, "profiles are served on loopback only", http.StatusForbidden)
			return
		}
		next(w, r)
	}
}

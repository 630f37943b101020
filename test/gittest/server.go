// Package gittest serves real Git repositories on loopback, over HTTPS, SSH and git://. It needs the git program.
package gittest

import (
	"context"
	"crypto/ed25519"
	"crypto/rsa"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"sync"
	"sync/atomic"

	"golang.org/x/crypto/ssh"
)

// What a repository whose name begins with "private" asks for over HTTPS.
const (
	User     = "deploy"
	Password = "correct-horse"
)

// Server has repositories in one directory.
type Server struct {
	// HTTPS, SSH and Daemon are the URLs that a repository's name follows.
	HTTPS, SSH, Daemon string
	// CABundle has the certificate of HTTPS. ClientKey is the one that SSH lets in, and KnownHosts has SSH's own.
	CABundle, ClientKey, KnownHosts []byte
	// Looks and Fetches count the requests over HTTPS for refs and for packs, and Tokens those for a GitHub App's token.
	Looks, Fetches, Tokens atomic.Int64
	// Sessions counts the commands over SSH that have ended.
	Sessions atomic.Int64
	// Down has HTTPS answer 503.
	Down atomic.Bool

	dir       string
	web       *httptest.Server
	backend   http.Handler
	app       atomic.Pointer[rsa.PublicKey]
	listeners []net.Listener
	stop      context.CancelFunc
	serving   sync.WaitGroup
}

// Start serves the repositories in a directory until Close.
func Start(dir string) (*Server, error) {
	program, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{dir: dir, stop: stop}
	s.backend = &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: append(environment(), "GIT_PROJECT_ROOT="+dir, "GIT_HTTP_EXPORT_ALL=1")}
	s.web = httptest.NewTLSServer(http.HandlerFunc(s.serveHTTP))
	s.HTTPS, s.CABundle = s.web.URL+"/", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.web.Certificate().Raw})
	if err := errors.Join(s.startSSH(ctx), s.startDaemon(ctx)); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close ends all that the server has started.
func (s *Server) Close() {
	s.stop()
	for _, listener := range s.listeners {
		_ = listener.Close()
	}
	s.web.Close()
	s.serving.Wait()
}

func (s *Server) listen(ctx context.Context, serve func(*net.TCPConn)) (address string, err error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return "", err
	}
	s.listeners = append(s.listeners, listener)
	s.serving.Go(func() {
		for conn, err := listener.AcceptTCP(); err == nil; conn, err = listener.AcceptTCP() {
			s.serving.Go(func() {
				defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
				defer conn.Close()
				serve(conn)
			})
		}
	})
	return listener.Addr().String(), nil
}

func (s *Server) startDaemon(ctx context.Context) error {
	address, err := s.listen(ctx, func(conn *net.TCPConn) {
		socket, err := conn.File()
		if err != nil {
			return
		}
		defer socket.Close()
		daemon := command(ctx, s.dir, "daemon", "--inetd", "--export-all", "--log-destination=none", "--base-path="+s.dir)
		daemon.Stdin, daemon.Stdout = socket, socket
		// The client sees how it ends.
		_ = daemon.Run()
	})
	s.Daemon = "git://" + address + "/"
	return err
}

// NewKey returns a new SSH key, and the same as a file holds it.
func NewKey() (ssh.Signer, []byte, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, nil, err
	}
	block, err := ssh.MarshalPrivateKey(key, "")
	if err != nil {
		return nil, nil, err
	}
	signer, err := ssh.NewSignerFromKey(key)
	return signer, pem.EncodeToMemory(block), err
}

package sandbox

import (
	"context"
	"io"
	"net"
	"sync"
)

// link is a TCP proxy that can be cut: the network between one cluster and the hub.
type link struct {
	listener net.Listener
	target   string

	mu sync.Mutex
	// up ends when the link is cut, and with it every connection that was made meanwhile.
	up  context.Context
	end context.CancelFunc
	// open counts those connections.
	open sync.WaitGroup
}

func newLink(target string) (*link, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback.String(), "0"))
	if err != nil {
		return nil, err
	}
	l := &link{listener: listener, target: target}
	l.up, l.end = context.WithCancel(context.Background())
	go l.serve()
	return l, nil
}

func (l *link) serve() {
	for {
		client, err := l.listener.Accept()
		if err != nil {
			return
		}
		l.mu.Lock()
		up := l.up
		l.open.Go(func() { forward(up, client, l.target) })
		l.mu.Unlock()
	}
}

func forward(ctx context.Context, client net.Conn, target string) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	ctx, done := context.WithCancel(ctx)
	defer done()
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // However one side ends, the other learns of it by being closed.
		done()
	}
	go pipe(server, client)
	go pipe(client, server)
	<-ctx.Done()
}

// cut returns when nothing more can cross the link.
func (l *link) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.end()
	l.open.Wait()
}

func (l *link) mend() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.up.Err() != nil {
		l.up, l.end = context.WithCancel(context.Background())
	}
}

func (l *link) close() {
	_ = l.listener.Close()
	l.cut()
}

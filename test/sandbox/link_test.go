package sandbox

import (
	"io"
	"net"
	"testing"
)

func TestACutLinkDropsOldAndNewConnectionsUntilItIsMended(t *testing.T) {
	echo, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer echo.Close()
	go func() {
		for conn, err := echo.Accept(); err == nil; conn, err = echo.Accept() {
			go io.Copy(conn, conn) //nolint:errcheck // It ends when the link is cut.
		}
	}()
	l, err := newLink(echo.Addr().String())
	must(t, err)
	defer l.close()

	dial := func() net.Conn {
		conn, err := net.Dial("tcp", l.listener.Addr().String())
		must(t, err)
		t.Cleanup(func() { conn.Close() })
		return conn
	}
	ping := func(conn net.Conn) error {
		if _, err := conn.Write([]byte{1}); err != nil {
			return err
		}
		_, err := conn.Read(make([]byte, 1))
		return err
	}
	old := dial()
	must(t, ping(old))
	l.cut()
	if ping(old) == nil || ping(dial()) == nil {
		t.Error("a byte crossed the cut link")
	}
	l.mend()
	must(t, ping(dial()))
}

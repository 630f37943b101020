package sandbox

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
)

// The ports lie below those that kernels hand to outgoing connections and to listeners on port 0.
const (
	firstPort    = 20000
	portCount    = 10000
	portAttempts = 200
)

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// ReserveAddress returns a free TCP address on loopback that no other sandbox takes before Stop, even while nothing
// listens on it. The reservation is the UDP port of the same number, which the kernel frees if this process dies.
func (cp *ControlPlane) ReserveAddress() (netip.AddrPort, error) {
	var err error
	for range portAttempts {
		address := netip.AddrPortFrom(loopback, uint16(firstPort+rand.N(portCount)))
		var reservation, probe io.Closer
		if reservation, err = net.ListenPacket("udp", address.String()); err != nil {
			continue
		}
		release := func() { _ = reservation.Close() }
		if probe, err = net.Listen("tcp", address.String()); err != nil {
			release()
			continue
		}
		_ = probe.Close()
		return address, cp.onStop(release)
	}
	return netip.AddrPort{}, fmt.Errorf("finding a free port: %w", err)
}

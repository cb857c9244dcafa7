package rig

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

// Ports are drawn from below the range that the kernel gives to outgoing
// connections, so none is taken while its broker restarts.
const firstPort, portLimit = 23000, 32768

var claims struct {
	sync.Mutex
	held []net.PacketConn
}

// FreeAddress returns a loopback host:port that nothing listens on. Until this
// process ends no rig hands it out again, here or in another process: the claim
// is the UDP port of the same number.
func FreeAddress() (address string, err error) {
	for range 100 {
		address = fmt.Sprintf("127.0.0.1:%d", firstPort+rand.N(portLimit-firstPort))
		if err = claim(address); err == nil {
			return address, nil
		}
	}
	return "", fmt.Errorf("no free port: %w", err)
}

func claim(address string) error {
	held, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	claims.Lock()
	claims.held = append(claims.held, held)
	claims.Unlock()

	probe, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	return probe.Close()
}

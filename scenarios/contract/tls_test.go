package contract

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"odradek/node/env"
	"odradek/scenarios/internal/certs"
)

// tunnels is a network whose every stream has TLS.
type tunnels struct {
	env.Network
	keys env.Keyring
}

func (n tunnels) Listen(address string) (env.Listener, error) {
	return n.Network.(env.SecureNetwork).ListenTLS(address, n.keys)
}
func (n tunnels) Dial(address string) env.Conn {
	return n.Network.(env.SecureNetwork).DialTLS(address, n.keys)
}

// onEveryNetwork is [inBothWorlds], and once more with mutual TLS, which the simulator has not.
func onEveryNetwork(t *testing.T, program func(*story, *env.Env) env.Machine, want ...string) {
	t.Helper()
	inBothWorlds(t, program, want...)
	authority, s := certs.NewAuthority(t), &story{dir: t.TempDir()}
	settings := env.TLS{Identity: env.KeyStore{Path: authority.Issue(t, "both ends").Both}, Trust: env.KeyStore{Path: authority.CertificateFile}, NeedCertificate: true}
	if err := runReal(t, func(e *env.Env) env.Machine {
		tunnelled := *e
		tunnelled.Network = tunnels{e.Network, must(env.OpenKeyring(e.Network, settings))}
		return program(s, &tunnelled)
	}); err != nil {
		s.tell("halt: %v", err)
	}
	if diff := cmp.Diff(want, s.lines); diff != "" {
		t.Fatalf("with TLS (-want +got):\n%s", diff)
	}
}

//go:build peers

package clients

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"odradek/scenarios/internal/rig"
)

func (s *site) kcat(w way, args ...string) *exec.Cmd {
	settings := []string{"security.protocol=" + w.protocol}
	if w.encrypted() {
		settings = append(settings, "ssl.ca.location="+s.authority.CertificateFile, "ssl.certificate.location="+s.alice.CertificateFile, "ssl.key.location="+s.alice.KeyFile)
	}
	if w.mechanism == "OAUTHBEARER" {
		settings = append(settings, "sasl.mechanism=OAUTHBEARER", "enable.sasl.oauthbearer.unsecure.jwt=true", "sasl.oauthbearer.config=principal=alice")
	} else if w.mechanism != "" {
		settings = append(settings, "sasl.mechanism="+w.mechanism, "sasl.username=alice", "sasl.password="+password)
	}
	all := []string{"-b", w.address}
	for _, setting := range settings {
		all = append(all, "-X", setting)
	}
	return exec.Command("kcat", append(all, args...)...)
}

func TestKcatGetsInByEveryWayThatItKnows(t *testing.T) {
	rig.Need(t, rig.Kcat)
	s := newSite(t).start(nil)
	// It makes unsigned tokens, and cannot be given another.
	s.tryWays("kcat", func(w way) bool { return w.mechanism != "OAUTHBEARER" || !w.encrypted() }, oneByOne(func(w way) string {
		produce := s.kcat(w, "-P", "-t", w.topic, "-p", "0")
		produce.Stdin = strings.NewReader(w.topic)
		rig.Run(t, produce)
		return strings.TrimSpace(rig.Run(t, s.kcat(w, "-C", "-t", w.topic, "-p", "0", "-o", "beginning", "-c", "1")))
	}))

	wrong := s.kcat(way{protocol: "SASL_SSL", mechanism: "SCRAM-SHA-512", address: s.broker.Addresses["SASL_SSL"]}, "-X", "sasl.password=wrong", "-L", "-m", "60")
	rig.Must(t, rig.AwaitComplaint(wrong, "the user name or the password is wrong"))
}

func (s *site) visitWithPython(packages rig.Peer) func([]way) string {
	return func(ways []way) string {
		var input strings.Builder
		for _, w := range ways {
			rig.Must(s, json.NewEncoder(&input).Encode(map[string]string{
				"address": w.address, "topic": w.topic, "protocol": w.protocol, "mechanism": w.mechanism, "password": password, "token": s.tokenFor(w),
				"authority": s.authority.CertificateFile, "own": s.alice.Both,
			}))
		}
		command := rig.Python(packages, "testdata/login_kafka_python.py")
		command.Stdin = strings.NewReader(input.String())
		return rig.Run(s, command)
	}
}

func TestKafkaPythonGetsInByEveryWay(t *testing.T) {
	rig.Need(t, rig.PythonClients)
	s := newSite(t).start(nil)
	s.tryWays("python", allWays, s.visitWithPython(rig.PythonClients))
	if rig.Long {
		rig.Need(t, rig.OldKafkaPython)
		s.tryWays("old-python", allWays, s.visitWithPython(rig.OldKafkaPython))
	}
}

//go:build peers

package clients

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"odradek/scenarios/internal/rig"
)

const storePassword = "store-secret"

// keytoolStores makes a key store and a trust store as Kafka's documentation does, and returns their properties.
func (s *site) keytoolStores(name, kind, algorithm string) []string {
	dir := s.TempDir()
	keys, trust, request, keyPassword := filepath.Join(dir, "keystore"), filepath.Join(dir, "truststore"), filepath.Join(dir, "request"), storePassword
	if kind == "JKS" { // the other has only one password
		keyPassword = "key-secret"
	}
	keytool := func(store string, args ...string) {
		common := []string{"-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-noprompt", "-keystore", store, "-storetype", kind, "-storepass", storePassword, "-keypass", keyPassword}
		rig.Run(s, exec.Command("keytool", append(args, common...)...))
	}
	keytool(keys, "-genkeypair", "-alias", name, "-keyalg", algorithm, "-dname", "CN="+name+", O=Tests")
	keytool(keys, "-certreq", "-alias", name, "-file", request, "-ext", "SAN=IP:127.0.0.1")
	for _, store := range []string{trust, keys} {
		keytool(store, "-importcert", "-alias", "authority", "-file", s.authority.CertificateFile)
	}
	keytool(keys, "-importcert", "-alias", name, "-file", s.authority.Countersign(s, request))
	return []string{
		"ssl.keystore.type=" + kind, "ssl.keystore.location=" + keys, "ssl.keystore.password=" + storePassword, "ssl.key.password=" + keyPassword,
		"ssl.truststore.type=" + kind, "ssl.truststore.location=" + trust, "ssl.truststore.password=" + storePassword,
	}
}

func (s *site) file(lines ...string) string {
	path := filepath.Join(s.TempDir(), "file")
	write(s.T, path, strings.Join(lines, "\n"))
	return path
}

func (s *site) javaProperties(w way) []string {
	properties := []string{"bootstrap.servers=" + w.address, "security.protocol=" + w.protocol}
	login := func(module string, options ...string) []string {
		return append(properties, "sasl.mechanism="+w.mechanism, "sasl.jaas.config="+rig.JAAS(module, options...))
	}
	switch {
	case w.mechanism == "":
		return properties
	case w.mechanism == "PLAIN":
		return login(rig.PlainModule, "username", "alice", "password", password)
	case w.mechanism != "OAUTHBEARER":
		return login(rig.ScramModule, "username", "alice", "password", password)
	case !w.encrypted():
		return login(rig.OAuthModule, "unsecuredLoginStringClaim_sub", "alice")
	}
	return append(login(rig.OAuthModule), "sasl.oauthbearer.token.endpoint.url=file://"+s.file(s.token()),
		"sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler")
}

func TestJavaWithKeytoolsStoresGetsInByEveryWay(t *testing.T) {
	rig.Need(t, rig.ApacheKafka)
	t.Parallel()
	kinds := [][2]string{{"PKCS12", "JKS"}}
	if rig.Long {
		kinds = append(kinds, [2]string{"JKS", "PKCS12"})
	}
	for _, kind := range kinds {
		t.Run("the broker has "+kind[0], func(t *testing.T) {
			s := newSite(t)
			s.start(s.keytoolStores("broker", kind[0], "RSA"), "listener.name.sasl_ssl.scram-sha-512.connections.max.reauth.ms=2000")
			stores := s.keytoolStores("alice", kind[1], "EC")
			s.tryWays("java", allWays, func(ways []way) string {
				var files []string
				for _, w := range ways {
					properties := slices.Concat(stores, s.javaProperties(w), []string{"topic=" + w.topic})
					if w.protocol == "SASL_SSL" && w.mechanism == "SCRAM-SHA-512" {
						properties = append(properties, "renews=true")
					}
					files = append(files, s.file(properties...))
				}
				return rig.Run(t, rig.Java("testdata/Visit.java", files...))
			})
		})
	}
}

func TestKafkasToolsManageACLsUsersAndQuotas(t *testing.T) {
	rig.Need(t, rig.ApacheKafka)
	s := newSite(t).start(nil, "super.users=User:ANONYMOUS;User:alice")
	address := s.broker.Addresses["SASL_SSL"]
	loginOf := func(user, password string) string {
		return s.file("security.protocol=SASL_SSL", "sasl.mechanism=SCRAM-SHA-512", "ssl.truststore.type=PEM", "ssl.truststore.location="+s.authority.CertificateFile,
			"sasl.jaas.config="+rig.JAAS(rig.ScramModule, "username", user, "password", password))
	}
	const acls, configs = tools + "AclCommand", tools + "ConfigCommand"
	command := func(login, tool, args string) *exec.Cmd {
		return rig.Java(tool, append([]string{"--bootstrap-server", address, "--command-config", login}, strings.Fields(args)...)...)
	}
	admin := loginOf("alice", password)
	run := func(login, tool, args string, want ...string) string {
		t.Helper()
		output := rig.Run(t, command(login, tool, args))
		for _, part := range want {
			if !strings.Contains(output, part) {
				t.Errorf("%s lacks %q:\n%s", args, part, output)
			}
		}
		return output
	}

	bob := loginOf("bob", "bob-secret")
	run(admin, configs, "--alter --user bob --add-config SCRAM-SHA-512=[iterations=8192,password=bob-secret]")
	run(admin, acls, "--add --allow-principal User:bob --operation Describe --cluster --topic orders")
	run(bob, acls, "--list", "resourceType=TOPIC, name=orders, patternType=LITERAL", "(principal=User:bob, host=*, operation=DESCRIBE, permissionType=ALLOW)")
	if !rig.Long {
		return
	}
	run(admin, configs, "--alter --user bob --add-config producer_byte_rate=1024,consumer_byte_rate=2048")
	run(admin, configs, "--describe --user bob", "SCRAM-SHA-512=iterations=8192", "producer_byte_rate=1024.0", "consumer_byte_rate=2048.0")
	run(admin, configs, "--alter --ip-defaults --add-config connection_creation_rate=1000")
	run(admin, configs, "--describe --entity-type ips", "connection_creation_rate=1000.0")
	run(admin, configs, "--alter --broker 1 --add-config max.connections=500,listener.name.sasl_ssl.ssl.keystore.location="+s.authority.Issue(t, "renewed").Both)
	run(admin, configs, "--describe --broker 1", "max.connections=500 sensitive=false synonyms={DYNAMIC_BROKER_CONFIG:max.connections=500", "listener.name.sasl_ssl.ssl.keystore.location=")

	run(admin, acls, "--remove --force --allow-principal User:bob --operation Describe --cluster")
	rig.Must(t, rig.AwaitComplaint(command(bob, acls, "--list"), "ClusterAuthorizationException"))
	run(admin, configs, "--alter --user bob --delete-config SCRAM-SHA-512")
	rig.Must(t, rig.AwaitComplaint(command(bob, acls, "--list"), "the user name or the password is wrong"))
}

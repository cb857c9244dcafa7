package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	plainModule = "org.apache.kafka.common.security.plain.PlainLoginModule required "
	twoGuards   = "listeners=IN://:1,OUT://:2\nlistener.security.protocol.map=IN:SASL_PLAINTEXT,OUT:SASL_SSL\n" +
		"sasl.enabled.mechanisms=PLAIN\nssl.keystore.location=all.jks\n"
)

func TestALoginModuleIsReadAsPeopleWriteIt(t *testing.T) {
	for text, password := range map[string]string{
		`username="a" password="b c";`:                           "b c",
		"\\\n  username=a \\\r\n\tpassword='b;\"c' ;":            `b;"c`,
		`username = "a" /* the old one was x */ password="\\"";`: `"`,
		`password=b-c.d username="a"; // mine`:                   "b-c.d",
	} {
		got := mustLoad(t, twoGuards+"sasl.jaas.config="+plainModule+text).Security.ToBrokers.Login
		if want := (Login{Plain, "a", password}); got != want {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestABadLoginModuleIsExplainedAndNotQuoted(t *testing.T) {
	for text, want := range map[string]string{
		plainModule + `password="hunter2"`:                "does not end with a semicolon",
		plainModule + "\n" + `password="x";`:              "must end with a backslash",
		plainModule + `password="hunter2;`:                "a quote is not closed",
		plainModule + `password=“hunter2”;`:               "typographic quotes",
		plainModule + `password "hunter2";`:               "option 1 is not",
		plainModule + `password=hunter2; Other required;`: "one login module",
		`password="hunter2";`:                             "must start with the class",
	} {
		_, _, err := load(t, twoGuards+"sasl.jaas.config="+text)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestASuperUserThatIsMisspeltGetsAWarningAndNoRights(t *testing.T) {
	server, notices, err := load(t, "super.users=user:ann; User: bob ;User:CN=Cy Young")
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"user:ann", "User: bob", "User:CN=Cy Young"}, server.Security.SuperUsers); diff != "" {
		t.Error(diff)
	}
	said := fmt.Sprint(notices)
	if !strings.Contains(said, `"user:ann" is not "User:ann"`) || !strings.Contains(said, `"User: bob" is not "User:bob"`) || strings.Contains(said, "Cy") {
		t.Errorf("the notices are %s", said)
	}
}

func TestTheNarrowestKeyOfAListenerWins(t *testing.T) {
	guards := mustLoad(t, twoGuards+"sasl.jaas.config="+plainModule+"user_a=1;", "listener.name.out.plain.sasl.jaas.config="+plainModule+"user_b=2;",
		"listener.name.out.ssl.keystore.location=out.p12", "ssl.client.auth=required").Security.Guards
	got := fmt.Sprint(guards["IN"].PlainUsers, guards["OUT"].PlainUsers, guards["OUT"].TLS.Identity.Path, guards["OUT"].TLS.AskCertificate)
	if want := fmt.Sprint(map[string]string{"a": "1"}, map[string]string{"b": "2"}, "out.p12", false); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTheFirstRuleThatMatchesNamesTheUser(t *testing.T) {
	guard := mustLoad(t, "listeners=SSL://:1", "ssl.keystore.location=a",
		`ssl.principal.mapping.rules=RULE:^CN=(.*?),OU=Service$/$1x/U, RULE:^CN=([^,]*),O=(a\\/b)$/$1@$2/L`).Security.Guards["SSL"]
	got := map[string]string{}
	for _, subject := range []string{"CN=pay,OU=Service", "CN=Ann,O=a/b", "CN=other"} {
		if user, ok := guard.UserOf(subject); ok {
			got[subject] = user
		}
	}
	if diff := cmp.Diff(map[string]string{"CN=pay,OU=Service": "PAYX", "CN=Ann,O=a/b": "ann@a/b"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestTokensAreNotTakenOnTrustByOversight(t *testing.T) {
	const base = "listeners=SASL_PLAINTEXT://:1\nsasl.enabled.mechanisms=OAUTHBEARER\n"
	const keys = "sasl.oauthbearer.jwks.endpoint.url=file:/keys\n"
	for file, want := range map[string]string{
		"":   "needs the keys that sign its tokens",
		keys: "a token for any other service would do",
		keys + "sasl.oauthbearer.expected.audience=a":  "expected.issuer: is not set",
		"sasl.oauthbearer.jwks.endpoint.url=/etc/keys": "is no file:, https: or http: URL",
	} {
		if _, _, err := load(t, base+file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func TestALiveChangeCannotLockTheNodesOut(t *testing.T) {
	const key = "listener.name.in.plain.sasl.jaas.config"
	server := mustLoad(t, twoGuards+key+"="+plainModule+"username=node password=1 user_node=1;")
	altered, err := server.TryAltered(nil, []Override{{key, plainModule + "user_node=1 user_new=2;"}})
	if err != nil || altered.Security.Guards["IN"].PlainUsers["new"] != "2" {
		t.Errorf("a new user is not added: %v", err)
	}
	for o, want := range map[Override]string{
		{key, plainModule + "user_new=2;"}:                "must keep the user with which nodes log in",
		{"listener.name.none.ssl.keystore.location", "a"}: "names no listener",
		{"ssl.keystore.location", "a"}:                    "for all listeners at once",
		{"super.users", "User:me"}:                        "change it in server.properties",
	} {
		if _, err := server.TryAltered(nil, []Override{o}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", o.Name, err, want)
		}
	}
}

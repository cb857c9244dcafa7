package protocol

import (
	"encoding/base64"
	"encoding/json"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rig"
)

const plainUsers = saslPrefix + "plain.sasl.jaas.config"

func TestThePlainUsersOfAListenerChangeWithoutARestart(t *testing.T) {
	o := startGuarded(t, false)
	removed, kept, carol := o.logIn(alice), o.logIn(plainOf("bob", "bob-secret")), plainOf("carol", "carol-secret")
	o.expectCode("malformed", o.alter(ofBroker, "1", set(plainUsers, "no module")), kerr.InvalidRequest)
	o.expectCode("another mechanism's", o.alter(ofBroker, "1", set(plainUsers, rig.JAAS(rig.ScramModule))), kerr.InvalidRequest)
	o.expectCode("set", o.alter(ofBroker, "1", set(plainUsers, rig.JAAS(rig.PlainModule, "user_bob", "bob-secret", "user_carol", "carol-secret"))), nil)
	removed.expectUnserved("a user that is gone")
	kept.expectServed("one that stays")
	for _, when := range []string{"at once", "after a restart"} {
		expect(o.client, "alice and carol are refused "+when, []bool{o.refuses(alice), o.refusal(carol) != nil}, []bool{true, false})
		o.must(o.node.Stop())
		o.must(o.node.Start())
	}
}

func TestNoSecretIsInAReplyOrInTheLog(t *testing.T) {
	const secret = "hush-hush"
	o := startGuarded(t, false, "ssl.key.password="+secret, "plugin.token="+secret, plainUsers+"="+rig.JAAS(rig.PlainModule, "user_alice", secret))
	var replies []kmsg.Response
	for _, e := range []edit{
		set(plainUsers, rig.JAAS(rig.PlainModule, "user_alice", secret+"2")), set(plainUsers, secret), set(plainUsers, rig.PlainModule+` required user_a="`+secret),
		set(plainUsers, rig.PlainModule+" required "+secret+";"), set("sasl.jaas.config", secret), set("ssl.key.password", secret), set("plugin.token", secret),
		set(saslPrefix+"ssl.keystore.password", secret), set(saslPrefix+"ssl.keystore.key", secret), set("listener.name.missing.ssl.key.password", secret),
		{Name: plainUsers, Op: kmsg.IncrementalAlterConfigOpAppend, Value: new(secret)},
	} {
		for _, broker := range []string{"1", ""} {
			replies = append(replies, call[kmsg.Response](o.client, &kmsg.IncrementalAlterConfigsRequest{Version: 1, Resources: []kmsg.IncrementalAlterConfigsRequestResource{
				{ResourceType: ofBroker, ResourceName: broker, Configs: []edit{e}},
			}}))
		}
	}
	replies = append(replies, call[kmsg.Response](o.client, &kmsg.DescribeConfigsRequest{Version: 4, IncludeSynonyms: true, IncludeDocumentation: true, Resources: []kmsg.DescribeConfigsRequestResource{
		{ResourceType: ofBroker, ResourceName: "1"}, {ResourceType: ofBroker},
	}}))
	row := o.describe(4, ofBroker, "1", plainUsers).Configs[0]
	expect(o.client, "it is set, and sensitive", row.IsSensitive && row.Source == kmsg.ConfigSourceDynamicBrokerConfig, true)

	for _, message := range []string{secret, "\x00alice\x00" + secret + "3", "alice\x00" + secret, "\x00alice\x00" + secret + "\x00"} {
		for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "OAUTHBEARER"} {
			c := o.stranger()
			c.handshake(mechanism)
			replies = append(replies, call[kmsg.Response](c, &kmsg.SASLAuthenticateRequest{Version: 2, SASLAuthBytes: []byte(message)}))
		}
	}
	stored := credential("carol", sha512, secret)
	o.expectCode("a credential", o.alterUsers(nil, stored)["carol"], nil)
	o.must(o.node.Stop())

	text, err := json.Marshal(replies)
	o.must(err)
	for line := range strings.Lines(strings.ReplaceAll(string(text), "},", "\n") + "\n" + o.node.Log()) {
		if strings.Contains(line, secret) {
			t.Errorf("a secret is in %s", line)
		}
	}
	// With the salted password one could log in.
	data := os.DirFS(o.node.DataDir)
	o.must(fs.WalkDir(data, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(data, path)
		if text := string(content); strings.Contains(text, string(stored.SaltedPassword)) || strings.Contains(text, base64.StdEncoding.EncodeToString(stored.SaltedPassword)) {
			t.Errorf("%s has a salted password", path)
		}
		return err
	}))
}

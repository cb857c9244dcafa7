package operations

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"odradek/scenarios/internal/rig"
)

func TestTheConsoleGivesAUserNoMoreThanItsACLs(t *testing.T) {
	t.Parallel()
	c := rig.StartCluster(t, rig.Layout{Brokers: 1, Protocol: "SASL_PLAINTEXT", Properties: []string{
		rig.Authorizer, "super.users=User:root", "http.listener=127.0.0.1:0", "offsets.topic.num.partitions=1",
		"sasl.enabled.mechanisms=PLAIN", "sasl.mechanism.inter.broker.protocol=PLAIN", "sasl.mechanism.controller.protocol=PLAIN",
		"sasl.jaas.config=" + rig.JAAS(rig.PlainModule, "username", "root", "password", "secret", "user_root", "secret", "user_ann", "secret"),
	}})
	admin := kadm.NewClient(rig.Client(t, c.Addresses(), kgo.SASL(plain.Auth{User: "root", Pass: "secret"}.AsMechanism())))
	_, err := admin.CreateTopics(t.Context(), 1, 1, nil, "orders", "salaries")
	rig.Must(t, err)
	_, err = admin.CreateACLs(t.Context(), kadm.NewACLs().Allow("User:ann").ResourcePatternType(kadm.ACLPatternLiteral).Topics("orders").Operations(kadm.OpRead))
	rig.Must(t, err)
	var offsets kadm.Offsets
	offsets.AddOffset("orders", 0, 0, -1)
	rig.Must(t, admin.CommitAllOffsets(t.Context(), "payroll", offsets))

	node := httpOf(t, c.Brokers[0])
	as := func(user string) []string {
		return []string{"Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":secret"))}
	}
	api, ann, root := node+"/console/api/", as("ann"), as("root")
	for _, path := range []string{"/console", "/console/api/cluster", "/metrics"} {
		expect(t, 401, "", node+path, "")
	}
	expect(t, 200, "ok", node+"/healthz", "")
	expect(t, 403, "lacks DESCRIBE", node+"/metrics", "", ann...)
	expect(t, 200, `consumergroup="payroll"`, node+"/metrics", "", root...)

	expect(t, 200, "0", api+"messages", `{"topic":"orders","value":"apples"}`, root...)
	expect(t, 200, base64.StdEncoding.EncodeToString([]byte("apples")), api+"messages?topic=orders", "", ann...)
	expect(t, 403, "User:ann lacks WRITE", api+"messages", `{"topic":"orders","value":"pears"}`, ann...)
	expect(t, 404, "may not see", api+"messages?topic=salaries", "", ann...)
	expect(t, 403, "", api+"topic?name=salaries", "", ann...)
	expect(t, 403, "", api+"topic", `{"name":"mine"}`, ann...)
	expect(t, 200, `"groups":[]`, api+"groups", "", ann...)
	expect(t, 404, "may not see", api+"reset", `{"group":"payroll","topic":"orders","time":-1}`, ann...)
	if _, overview := ask(t, api+"cluster", "", ann...); strings.Contains(overview, "salaries") || !strings.Contains(overview, `"limited":true`) {
		t.Errorf("she is shown %s", overview)
	}
	_, err = admin.CreateACLs(t.Context(), kadm.NewACLs().Allow("User:ann").ResourcePatternType(kadm.ACLPatternLiteral).Clusters().Operations(kadm.OpDescribe))
	rig.Must(t, err)
	if status, metrics := ask(t, node+"/metrics", "", ann...); status != 200 || strings.Contains(metrics, "salaries") || strings.Contains(metrics, "payroll") {
		t.Errorf("she scrapes %d %s", status, metrics)
	}
}

func TestTheConsoleRefusesOtherSitesAndWrongCalls(t *testing.T) {
	t.Parallel()
	node := openShop(t).URLs()[0]
	api := node + "/console/api/"
	expect(t, 200, "<title>Odradek", node, "", "Accept", "text/html,*/*", "Upgrade-Insecure-Requests", "1")
	expect(t, 403, "another site", api+"topic", `{"name":"planted"}`, "Origin", "http://elsewhere.example")
	expect(t, 403, "another site", api+"topic", `{"name":"planted"}`, "Sec-Fetch-Site", "cross-site")
	expect(t, 403, "not known as", api+"cluster", "", "Host", "elsewhere.example")
	expect(t, 400, "malformed", api+"topic", `{"name":7}`)
	expect(t, 400, "replication factor", api+"topic", `{"name":"wide","factor":9}`)
	expect(t, 400, "", api+"topic?name=", "")
	expect(t, 400, "at most", api+"topic", `{"name":"`+strings.Repeat("x", 40_000)+`"}`)
	expect(t, 400, "offset is not a number", api+"messages?topic=orders&offset=-1", "")
	expect(t, 404, "no such topic", api+"messages?topic=orders&partition=3", "")
	expect(t, 404, "no such topic", api+"reset", `{"group":"billing","topic":"none"}`)
	expect(t, 400, "max.message.bytes", api+"messages", `{"topic":"orders","value":"`+strings.Repeat("x", 1_500_000)+`"}`)
	expect(t, 404, "no such path", api+"%2e%2e/console.go", "")
}

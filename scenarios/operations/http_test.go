package operations

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/realio/cluster/clustertest"
	"odradek/scenarios/internal/rig"
)

// ask takes headers as names and values in turn.
func ask(t *testing.T, url, body string, headers ...string) (status int, answer string) {
	t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	rig.Must(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	rig.Must(t, err)
	defer response.Body.Close() //nolint:errcheck // it has been read
	text, err := io.ReadAll(response.Body)
	rig.Must(t, err)
	return response.StatusCode, string(text)
}

func expect(t *testing.T, status int, part, url, body string, headers ...string) {
	t.Helper()
	if got, answer := ask(t, url, body, headers...); got != status || !strings.Contains(answer, part) {
		t.Errorf("%s: got %d %.600s, want %d with %s", url, got, answer, status, part)
	}
}

func httpOf(t *testing.T, node *rig.Broker) string {
	url := regexp.MustCompile(`url=(\S+)`).FindStringSubmatch(node.Log())
	if url == nil {
		t.Fatal("the node has no HTTP listener")
	}
	return url[1]
}

// A shop is a cluster with ten orders in orders-0, of which the group billing has read three.
type shop struct {
	*clustertest.Cluster
	client *kgo.Client
	admin  *kadm.Client
}

func openShop(t *testing.T) shop {
	s := shop{Cluster: clustertest.Start(t, 3, "offsets.topic.num.partitions=3")}
	s.client = rig.Client(t, s.Bootstrap(), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	s.admin = kadm.NewClient(s.client)
	_, err := s.admin.CreateTopic(t.Context(), 3, 3, nil, "orders")
	rig.Must(t, err)
	for i := range 10 {
		rig.Must(t, s.client.ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Value: fmt.Append(nil, "order ", i)}).FirstErr())
	}
	s.commit(t, "billing")
	s.Settle()
	return s
}

func (s shop) commit(t *testing.T, group string) {
	var offsets kadm.Offsets
	offsets.AddOffset("orders", 0, 3, -1)
	rig.Must(t, s.admin.CommitAllOffsets(t.Context(), group, offsets))
}

package clients

import (
	"context"
	"testing"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"odradek/scenarios/internal/rig"
)

// mechanismFor returns nil for a way without SASL.
func (s *site) mechanismFor(w way) sasl.Mechanism {
	salted := scram.Auth{User: "alice", Pass: password}
	return map[string]sasl.Mechanism{
		"PLAIN": plain.Auth{User: "alice", Pass: password}.AsMechanism(), "OAUTHBEARER": oauth.Auth{Token: s.tokenFor(w)}.AsMechanism(),
		"SCRAM-SHA-256": salted.AsSha256Mechanism(), "SCRAM-SHA-512": salted.AsSha512Mechanism(),
	}[w.mechanism]
}

func TestFranzGoGetsInByEveryWay(t *testing.T) {
	s := newSite(t).start(nil)
	s.tryWays("franz", allWays, oneByOne(func(w way) string {
		options := []kgo.Opt{kgo.ConsumeTopics(w.topic), kgo.DialTLSConfig(s.tlsFor(w))}
		if m := s.mechanismFor(w); m != nil {
			options = append(options, kgo.SASL(m))
		}
		client := rig.Client(t, w.address, options...)
		rig.Must(t, client.ProduceSync(bounded(t), &kgo.Record{Topic: w.topic, Value: []byte(w.topic)}).FirstErr())
		fetches := client.PollFetches(bounded(t))
		rig.Must(t, fetches.Err())
		return string(fetches.Records()[0].Value)
	}))
}

// Sarama leaves the arithmetic of SCRAM to its user, and gets franz-go's here.
type saramaScram struct {
	mechanism sasl.Mechanism
	session   sasl.Session
	done      bool
}

func (*saramaScram) Begin(_, _, _ string) error { return nil }
func (s *saramaScram) Done() bool               { return s.done }

func (s *saramaScram) Step(challenge string) (_ string, err error) {
	var message []byte
	if s.session == nil {
		s.session, message, err = s.mechanism.Authenticate(context.Background(), "")
	} else {
		s.done, message, err = s.session.Challenge([]byte(challenge))
	}
	return string(message), err
}

type saramaToken string

func (t saramaToken) Token() (*sarama.AccessToken, error) {
	return &sarama.AccessToken{Token: string(t)}, nil
}

func (s *site) visitWithSarama(w way, version sarama.KafkaVersion, handshake int16) string {
	config := sarama.NewConfig()
	config.Version, config.Producer.Return.Successes, config.ApiVersionsRequest = version, true, handshake > 0
	config.Net.TLS.Enable, config.Net.TLS.Config = w.encrypted(), s.tlsFor(w)
	login := &config.Net.SASL
	login.Enable, login.Mechanism, login.Version, login.User, login.Password = w.mechanism != "", sarama.SASLMechanism(w.mechanism), handshake, "alice", password
	login.TokenProvider, login.SCRAMClientGeneratorFunc = saramaToken(s.tokenFor(w)), func() sarama.SCRAMClient { return &saramaScram{mechanism: s.mechanismFor(w)} }
	client, err := sarama.NewClient([]string{w.address}, config)
	rig.Must(s, err)
	defer func() { rig.Must(s, client.Close()) }()
	producer, err := sarama.NewSyncProducerFromClient(client)
	rig.Must(s, err)
	_, _, err = producer.SendMessage(&sarama.ProducerMessage{Topic: w.topic, Value: sarama.StringEncoder(w.topic)})
	rig.Must(s, err)
	rig.Must(s, producer.Close())
	return string(readWithSarama(s.T, client, trip{topic: w.topic, records: make([]*kgo.Record, 1)})[0].Value)
}

func TestSaramaGetsInByEveryWay(t *testing.T) {
	s := newSite(t).start(nil)
	s.tryWays("sarama", allWays, oneByOne(func(w way) string { return s.visitWithSarama(w, sarama.MaxVersion, sarama.SASLHandshakeV1) }))
	s.tryWays("old-sarama", func(w way) bool { return w.mechanism != "OAUTHBEARER" }, oneByOne(func(w way) string {
		return s.visitWithSarama(w, sarama.V0_11_0_0, sarama.SASLHandshakeV0)
	}))
}

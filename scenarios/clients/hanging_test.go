//go:build peers

package clients

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"odradek/scenarios/internal/rig"
)

const transactionsTool = "TransactionsCommand"

// hang leaves a transaction in orders-0 that no coordinator knows: a batch of the old protocol comes after
// its transaction's abort. A broker takes that only with transaction.partition.verification.enable=false.
func (o operator) hang(id string) {
	producer := rig.Client(o.t, o.Addresses(), transactional(id, kgo.MaxVersions(kversion.V3_7_0()))...)
	beginWithFranz(o.t, producer, "orders", 1, "aborted")
	producerID, epoch, err := producer.ProducerID(bounded(o.t))
	rig.Must(o.t, err)
	aborted, err := (&kmsg.EndTxnRequest{TransactionalID: id, ProducerID: producerID, ProducerEpoch: epoch}).RequestWith(bounded(o.t), producer)
	rig.Must(o.t, err)
	rig.Must(o.t, kerr.ErrorForCode(aborted.ErrorCode))
	rig.Must(o.t, rig.Await(func() error {
		if all, err := kadm.NewClient(producer).DescribeTransactions(o.t.Context(), id); all[id].State != "CompleteAbort" {
			return fmt.Errorf("%s is %+v (%w)", id, all[id], err)
		}
		return nil
	}))
	rig.Must(o.t, producer.ProduceSync(bounded(o.t), &kgo.Record{Topic: "orders", Value: []byte("late")}).FirstErr())
}

func (o operator) ourTransactions(args string) string {
	return rig.Run(o.t, rig.Odradek(o.t, strings.Fields("transactions --bootstrap-server "+o.Addresses()+" "+args)...))
}

// show runs both tools, which must print the same rows in any order, but for how long ago something was.
func (o operator) show(args string, patterns ...string) {
	o.t.Helper()
	rows := func(output string) (rows []string) {
		if strings.Contains(output, "Duration") { // that column follows a timestamp
			output = regexp.MustCompile(`(\d{13})\s+\d+`).ReplaceAllString(output, "$1")
		}
		for line := range strings.Lines(output) {
			rows = append(rows, strings.Join(strings.Fields(line), " "))
		}
		return rows
	}
	same(o.t, args, sortedLines(rows(o.run(transactionsTool, args, patterns...))), sortedLines(rows(o.ourTransactions(args))))
}

func TestKafkasToolAndOursFindAndEndTransactions(t *testing.T) {
	t.Parallel()
	operate(t, func(o operator) {
		thorough := rig.Long && o.HasQuorum() // each step costs a JVM
		_, _, err := o.Create("orders", 1)
		rig.Must(o.t, err)
		// Each tool gets a transaction that hangs, at the offsets 2 and 5, and one that is merely open.
		o.hang("late-a")
		o.hang("late-b")
		for _, id := range []string{"open-a", "open-b"} {
			beginWithFranz(o.t, rig.Client(o.t, o.Addresses(), transactional(id, kgo.TransactionTimeout(10*time.Minute))...), "orders", 1, "open")
		}
		rig.Must(o.t, rig.Client(o.t, o.Addresses()).ProduceSync(bounded(o.t), &kgo.Record{Topic: "orders", Value: []byte("plain")}).FirstErr())

		o.show("find-hanging --broker-id 2 --max-transaction-timeout 0", `\ATopic.*\n(orders\s+0\s+\d+\s+0\s+\d+\s+[25]\s.*\n){2}\z`)
		o.run(transactionsTool, "abort --topic orders --partition 0 --start-offset 2")
		o.ourTransactions("abort --topic orders --partition 0 --start-offset 5")
		o.ourTransactions("force-terminate --transactional-id open-b")
		if thorough {
			o.show("list", `^late-a\s+[123]\s+\d+\s+CompleteAbort`, `^open-a\s.*Ongoing`, `^open-b\s.*Empty`)
			o.show("describe --transactional-id open-a", `^[123]\s+open-a\s+\d+\s+0\s+Ongoing\s+600000\s+\d+\s+\d+\s+orders-0`)
			o.show("describe-producers --topic orders --partition 0", `^\d+\s+0\s+-1\s+0\s+\d+\s+6\s`)
		}
		o.run(transactionsTool, "forceTerminateTransaction --transactionalId open-a")
		same(o.t, "what is committed", "plain", sortedLines(follow(o.t, o.Addresses(), kgo.ReadCommitted(), "orders").toEnd().values("orders")))
		if thorough {
			o.await("consumer.ConsoleConsumer", "--topic __transaction_state --partition 0 --offset earliest --timeout-ms 3000 --formatter "+tools+"consumer.TransactionLogMessageFormatter",
				`"transactionalId":"open-a"[^[]*"transactionTimeoutMs":600000,"transactionStatus":"Ongoing","transactionPartitions":\[\{"topic":"orders","partitionIds":\[0\]`,
				`"transactionalId":"late-a"[^[]*"transactionStatus":"CompleteAbort"`)
		}
	}, "transaction.partition.verification.enable=false", "transaction.state.log.num.partitions=1")
}

package controller

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// The kinds of election that an operator can ask for (KIP-460).
const (
	preferredElection = 0
	uncleanElection   = 1
)

// ElectLeaders holds an election in each partition that is named, or in all that need one.
func (d *Decision) ElectLeaders(req *kmsg.ElectLeadersRequest) *kmsg.ElectLeadersResponse {
	resp, topics := kmsg.NewPtrElectLeadersResponse(), req.Topics
	if req.ElectionType != preferredElection && req.ElectionType != uncleanElection {
		resp.ErrorCode = int16(kafka.InvalidRequest)
		return resp
	}
	if topics == nil {
		for t := range d.Topics() {
			all := kmsg.ElectLeadersRequestTopic{Topic: t.Name}
			for index := range int32(len(t.Partitions)) {
				all.Partitions = append(all.Partitions, index)
			}
			topics = append(topics, all)
		}
	}
	for _, asked := range topics {
		rows := kmsg.ElectLeadersResponseTopic{Topic: asked.Topic}
		for _, index := range asked.Partitions {
			err := d.electLeader(asked.Topic, index, req.ElectionType)
			if req.Topics != nil || err == nil || err.Code != kafka.ElectionNotNeeded {
				row := kmsg.ElectLeadersResponseTopicPartition{Partition: index}
				row.ErrorCode, row.ErrorMessage = err.Wire()
				rows.Partitions = append(rows.Partitions, row)
			}
		}
		resp.Topics = append(resp.Topics, rows)
	}
	topics, _ = distinct(topics, func(t kmsg.ElectLeadersRequestTopic) string { return t.Topic })
	for _, asked := range topics {
		if t := d.Topic(asked.Topic); t != nil {
			d.finishMoves(t.ID)
		}
	}
	return resp
}

func (d *Decision) electLeader(name string, index int32, kind int8) *kafka.Error {
	t, err := d.partition(name, index)
	if err != nil {
		return err
	}
	was, preferred := t.Partitions[index].Leader, t.Replicas[index][0]
	edit, failure := preferFirst, kafka.PreferredLeaderNotAvailable.Errorf("The preferred leader, broker %d, is not in sync.", preferred)
	if kind == uncleanElection {
		edit, failure = func(r *revision) { r.unclean = true }, kafka.EligibleLeadersNotAvailable.Errorf("No replica is up.")
	}
	if was == preferred || kind == uncleanElection && was != kafka.NoBroker {
		return kafka.ElectionNotNeeded.Errorf("Broker %d leads already.", was)
	}
	if d.revise(t.ID, index, edit); d.Topic(name).Partitions[index].Leader == was {
		return failure
	}
	return nil
}

// partition returns the topic of a partition that a client has named.
func (d *Decision) partition(name string, index int32) (*metadata.Topic, *kafka.Error) {
	if t := d.Topic(name); t != nil && t.Has(index) {
		return t, nil
	}
	return nil, kafka.UnknownTopicOrPartition.Errorf("There is no such topic or partition.")
}

package controller

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// A target is a topic as a DeleteTopics request names it.
type target struct {
	name  string
	named bool
	id    kafka.UUID
}

// DeleteTopics deletes each topic that is named once, by its name or by its id.
// One that is named is spared unless it was meant.
func (d *Decision) DeleteTopics(req *kmsg.DeleteTopicsRequest, meant func(kafka.UUID) bool) *kmsg.DeleteTopicsResponse {
	var asked []target
	for _, name := range req.TopicNames {
		asked = append(asked, target{name: name, named: true})
	}
	for _, t := range req.Topics {
		one := target{id: t.TopicID}
		if t.Topic != nil {
			one.name, one.named = *t.Topic, true
		}
		asked = append(asked, one)
	}
	asked, repeated := distinct(asked, func(t target) target { return t })

	resp := kmsg.NewPtrDeleteTopicsResponse()
	for _, one := range asked {
		row := kmsg.NewDeleteTopicsResponseTopic()
		if row.TopicID = one.id; one.named {
			row.Topic = &one.name
		}
		t, err := d.deletable(one, repeated[one], req.Version)
		if err == nil && one.named && !meant(t.ID) {
			err = kafka.RequestTimedOut.Errorf("The answer was lost, and the topic of this name may be a new one. Check it before deleting it again.")
		}
		if err == nil {
			row.Topic, row.TopicID = &t.Name, t.ID
			d.record(metadata.Record{RemoveTopic: &t.ID})
		}
		row.ErrorCode, row.ErrorMessage = err.Wire()
		resp.Topics = append(resp.Topics, row)
	}
	return resp
}

func (d *Decision) deletable(asked target, repeated bool, version int16) (*metadata.Topic, *kafka.Error) {
	switch {
	case !d.Local.DeleteTopics:
		code := kafka.TopicDeletionDisabled
		if version < 3 { // older clients do not know that code
			code = kafka.InvalidRequest
		}
		return nil, code.Errorf("Topics cannot be deleted, because delete.topic.enable is false.")
	case asked.named == (asked.id != kafka.UUID{}):
		return nil, kafka.InvalidRequest.Errorf("Name a topic either by its name or by its id.")
	case repeated:
		return nil, kafka.InvalidRequest.Errorf("The request names this topic twice.")
	case asked.named:
		if t := d.Topic(asked.name); t != nil {
			return t, nil
		}
		return nil, kafka.UnknownTopicOrPartition.Errorf("There is no topic %q.", asked.name)
	default:
		if t := d.TopicByID(asked.id); t != nil {
			return t, nil
		}
		return nil, kafka.UnknownTopicID.Errorf("There is no topic with the id %s.", asked.id)
	}
}

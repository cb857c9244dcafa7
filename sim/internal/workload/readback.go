package workload

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// scheduleReadBacks has the operator change a default of the cluster a few times, and
// ask the same broker for it. Each key is set once, so no late request can undo another.
func (o *operator) scheduleReadBacks() {
	keys := []string{"log.retention.ms", "log.segment.delete.delay.ms", "log.cleaner.delete.retention.ms"}
	for i, key := range keys {
		brokers := o.plan.Brokers()
		broker := brokers[o.random.IntN(len(brokers))]
		o.world.After(o.plan.Length*time.Duration(i+1)/time.Duration(len(keys)+1), func() {
			if !o.winding {
				o.soon(func() { o.readBack(o.plan.Address(broker), key) })
			}
		})
	}
}

func (o *operator) readBack(address, key string) {
	alter := &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeBroker, Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: key, Value: new("999999999")}},
	}}}
	describe := &kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeBroker, ConfigNames: []string{key}}}}
	o.client.Request(address, alter, func(response kmsg.Response, err error) {
		if err != nil || response.(*kmsg.IncrementalAlterConfigsResponse).Resources[0].ErrorCode != 0 {
			return
		}
		o.client.Request(address, describe, func(response kmsg.Response, err error) {
			if err == nil && len(response.(*kmsg.DescribeConfigsResponse).Resources[0].Configs) == 0 {
				o.fail("stale-answer", "%s has acknowledged a change of %s, but does not show it", address, key)
			}
		})
	})
}

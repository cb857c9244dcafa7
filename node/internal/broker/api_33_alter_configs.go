package broker

import (
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// An alteration is one resource of either API that changes settings.
type alteration struct {
	kmsg.IncrementalAlterConfigsRequestResource
	replaces bool
}

// vetAlterations takes those that are refused out of a request, and has them answered later.
func (c *connection) vetAlterations(request kmsg.Request, vet func(*alteration) *kafka.Error) {
	switch req := request.(type) {
	case *kmsg.IncrementalAlterConfigsRequest:
		withhold(&req.Resources, func(r *kmsg.IncrementalAlterConfigsRequestResource) bool {
			err := vet(&alteration{*r, false})
			if err != nil {
				c.refuseLater(&kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{*r}}, err)
			}
			return err == nil
		})
	case *kmsg.AlterConfigsRequest:
		withhold(&req.Resources, func(r *kmsg.AlterConfigsRequestResource) bool {
			a := alteration{kmsg.IncrementalAlterConfigsRequestResource{ResourceType: r.ResourceType, ResourceName: r.ResourceName}, true}
			for _, setting := range r.Configs {
				a.Configs = append(a.Configs, kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: setting.Name, Value: setting.Value})
			}
			err := vet(&a)
			if err != nil {
				c.refuseLater(&kmsg.AlterConfigsRequest{Resources: []kmsg.AlterConfigsRequestResource{*r}}, err)
			}
			return err == nil
		})
	}
}

// alterConfigs tries a listener's new stores and users here, before the controller checks the rest.
func (c *connection) alterConfigs(req kmsg.Request) {
	guarding := false
	c.vetAlterations(req, func(a *alteration) *kafka.Error {
		owned := func(e kmsg.IncrementalAlterConfigsRequestResourceConfig) bool { return config.OwnedByBroker(e.Name) }
		if a.ResourceType != kmsg.ConfigResourceTypeBroker || a.ResourceName == "" || !slices.ContainsFunc(a.Configs, owned) {
			return nil
		}
		if guarding || a.ResourceName != strconv.Itoa(int(c.broker.id)) {
			return kafka.InvalidRequest.Errorf("This is broker %d. A listener's settings are sent to its own broker, once in a request.", c.broker.id)
		}
		guarding = true
		return c.tryOut(a)
	})
	if guarding {
		c.proposeOnce(req)
	} else {
		c.propose(req)
	}
}

func (c *connection) tryOut(a *alteration) *kafka.Error {
	image := c.image()
	var own []config.Override
	if !a.replaces {
		own = metadata.ForConfig(image.Overrides(c.broker.id))
	}
	for _, edit := range a.Configs {
		own = slices.DeleteFunc(own, func(o config.Override) bool { return o.Name == edit.Name })
		if edit.Op == kmsg.IncrementalAlterConfigOpSet && edit.Value != nil {
			if own = append(own, config.Override{Name: edit.Name, Value: *edit.Value}); config.CheckBroker(own[len(own)-1:], false) != nil {
				break
			}
		}
	}
	altered, err := image.Local.TryAltered(metadata.ForConfig(image.Overrides(kafka.NoBroker)), own)
	for i := 0; err == nil && i < len(altered.Listeners); i++ {
		name := altered.Listeners[i].Name
		if was, tls := image.Local.Security.Guards[name].TLS, altered.Security.Guards[name].TLS; tls != was {
			err = c.tryStores(name, was, tls)
		}
	}
	if err != nil {
		return kafka.InvalidRequest.Errorf("%v", err)
	}
	return nil
}

// tryStores keeps a listener that nodes dial from losing their trust. The change could not
// be taken back, as that is a request to this broker too.
func (c *connection) tryStores(listener string, was, tls env.TLS) error {
	if security := &c.broker.settings.Security; listener == security.ToBrokers.Listener || listener == security.ToControllers.Listener {
		was.SelfTrusting = true
		_, distrusted := env.OpenKeyring(c.env.Network, was)
		tls.SelfTrusting = distrusted == nil
	}
	_, err := env.OpenKeyring(c.env.Network, tls)
	return err
}

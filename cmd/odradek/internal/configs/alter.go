package configs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/properties"
)

// Changes gives settings their new values. Nil takes one back to what it inherits.
type Changes map[string]*string

// Add reads a list such as a=1,b=[x,y]. Of a repeated name the last wins.
func (c Changes) Add(list string) error {
	cite := strconv.Quote
	if properties.Secretive(list) { // what follows a comma may be the rest of a password
		cite = func(string) string { return "an item" }
	}
	for rest := list; strings.TrimSpace(rest) != ""; {
		name, after, found := strings.Cut(rest, "=")
		if name = strings.TrimSpace(name); !found || name == "" || strings.Contains(name, ",") {
			pair, _, _ := strings.Cut(rest, ",")
			return fmt.Errorf("%s is not name=value; a value that has commas is written [a,b]", cite(pair))
		}
		var value string
		if inner, bracketed := strings.CutPrefix(strings.TrimSpace(after), "["); !bracketed {
			value, rest, _ = strings.Cut(after, ",")
		} else {
			value, after, found = strings.Cut(inner, "]")
			if after, rest, _ = strings.Cut(after, ","); !found || strings.TrimSpace(after) != "" {
				return fmt.Errorf("the value of %s starts with [ but does not end with ]; one that has a ] in it needs --add-config-file", cite(name))
			}
		}
		c[name] = new(strings.TrimSpace(value))
	}
	return nil
}

// Delete reads a list of names. Call it after Add.
func (c Changes) Delete(list string) error {
	for name := range strings.SplitSeq(list, ",") {
		switch name = strings.TrimSpace(name); {
		case name == "" || strings.Contains(name, "="):
			return fmt.Errorf("%s is not the name of a setting", properties.Cite(name))
		case c[name] != nil:
			return fmt.Errorf("%s is added as well", name)
		}
		c[name] = nil
	}
	return nil
}

// Request returns the changes to an entity as a request states them.
func (c Changes) Request(e Entity) *kmsg.IncrementalAlterConfigsRequest {
	resource := kmsg.IncrementalAlterConfigsRequestResource{ResourceType: e.resourceType(), ResourceName: e.Name}
	for _, name := range slices.Sorted(maps.Keys(c)) {
		change := kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: name, Op: kmsg.IncrementalAlterConfigOpSet, Value: c[name]}
		if change.Value == nil {
			change.Op = kmsg.IncrementalAlterConfigOpDelete
		}
		resource.Configs = append(resource.Configs, change)
	}
	return &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{resource}}
}

// Outcome returns why the entity was not changed, if a reply says so.
func (e Entity) Outcome(response *kmsg.IncrementalAlterConfigsResponse) error {
	if len(response.Resources) != 1 {
		return errors.New("the broker's reply does not say what became of the change")
	}
	return e.refusal(response.Resources[0].ErrorCode, response.Resources[0].ErrorMessage)
}

// Alter makes all of the changes or none, and leaves the entity's other settings alone.
// franz-go sends those of one broker to that broker, which alone can try its new stores.
func Alter(ctx context.Context, s client.Session, e Entity, changes Changes) error {
	for name, value := range changes {
		if err := client.CheckValue(name, *cmp.Or(value, new(""))); err != nil {
			return err
		}
	}
	if err := e.checkLive(ctx, s); err != nil {
		return err
	}
	response, err := changes.Request(e).RequestWith(ctx, s.Client)
	if err != nil {
		return err
	}
	if err := e.Outcome(response); err != nil {
		return err
	}
	if e.Name == "" {
		fmt.Fprintln(s.Out, "Completed updating default config for brokers in the cluster.")
	} else {
		fmt.Fprintf(s.Out, "Completed updating config for %s.\n", e)
	}
	return nil
}

package client

import (
	"context"
	"io"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Session is what an administrative command works with.
type Session struct {
	Client        *kgo.Client
	Timeout       time.Duration // how long the controller may take over a change
	Out, Warnings io.Writer
}

// TimeoutMs is Timeout as a request states it.
func (s Session) TimeoutMs() int32 { return int32(s.Timeout.Milliseconds()) }

// MaxVersion is the latest version of an API that the cluster has, or -1 if it has none.
func (s Session) MaxVersion(ctx context.Context, key kmsg.Key) (int16, error) {
	request := kmsg.ApiVersionsRequest{ClientSoftwareName: "odradek", ClientSoftwareVersion: "1"}
	response, err := request.RequestWith(ctx, s.Client)
	if err != nil {
		return -1, err
	}
	for _, api := range response.ApiKeys {
		if api.ApiKey == key.Int16() {
			return api.MaxVersion, nil
		}
	}
	return -1, Refusal(response.ErrorCode, nil)
}

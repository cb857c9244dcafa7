package broker

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/controller"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/peer"
)

func (c *connection) apiVersions(req *kmsg.ApiVersionsRequest) {
	image, resp := c.image(), kmsg.NewPtrApiVersionsResponse()
	if resp.ErrorCode = int16(c.checkGreeting(req, image)); resp.ErrorCode != 0 {
		c.reply(resp)
		return
	}
	resp.ApiKeys = make([]kmsg.ApiVersionsResponseApiKey, 0, len(c.apis))
	for _, a := range c.apis {
		if a.key < kmsg.Key(peer.Hello) {
			resp.ApiKeys = append(resp.ApiKeys, a.advertisement())
		}
	}
	for _, f := range controller.Features() {
		supported := kmsg.ApiVersionsResponseSupportedFeature{Name: f.Name, MinVersion: f.Level, MaxVersion: f.Level}
		if f.Name == metadata.OwnFeature && req.Version >= 4 { // earlier clients refuse a range from 0
			supported.MinVersion = 0
		}
		resp.SupportedFeatures = append(resp.SupportedFeatures, supported)
	}
	resp.FinalizedFeaturesEpoch = int64(image.Position)
	for _, f := range image.Cluster.Features {
		resp.FinalizedFeatures = append(resp.FinalizedFeatures, kmsg.ApiVersionsResponseFinalizedFeature{Name: f.Name, MinVersionLevel: f.Level, MaxVersionLevel: f.Level})
	}
	c.reply(resp)
}

func (a *api) advertisement() kmsg.ApiVersionsResponseApiKey {
	return kmsg.ApiVersionsResponseApiKey{ApiKey: a.key.Int16(), MinVersion: a.minVersion, MaxVersion: a.maxVersion}
}

// checkGreeting checks who the client says it is (KIP-511), and whom it expects (KIP-1242).
func (c *connection) checkGreeting(req *kmsg.ApiVersionsRequest, image *metadata.Image) kafka.Code {
	switch {
	case req.Version >= 3 && (!softwareWord(req.ClientSoftwareName) || !softwareWord(req.ClientSoftwareVersion)):
		return kafka.InvalidRequest
	case req.Version < 5 || req.ClusterID == nil && req.NodeID == int32(kafka.NoBroker):
		return kafka.None
	case req.ClusterID == nil || req.NodeID == int32(kafka.NoBroker):
		return kafka.InvalidRequest
	case *req.ClusterID != image.Cluster.ID || req.NodeID != int32(c.broker.id):
		return kafka.RebootstrapRequired
	}
	return kafka.None
}

// softwareWord allows letters and digits, with dots and dashes between them.
func softwareWord(s string) bool {
	illegal := func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '.' && c != '-'
	}
	return s != "" && strings.Trim(s, ".-") == s && !strings.ContainsFunc(s, illegal)
}

// refuseAPIVersions answers a client from the future in the layout of v0, which
// every client can read, with the versions that it may try instead.
func (c *connection) refuseAPIVersions(a *api) {
	c.header.Version, c.header.Flexible = 0, false
	c.reply(&kmsg.ApiVersionsResponse{ErrorCode: int16(kafka.UnsupportedVersion), ApiKeys: []kmsg.ApiVersionsResponseApiKey{a.advertisement()}})
}

// Package health says whether a cluster is well, and if not why, for odradek status and the console.
//
// It judges by what Kafka's protocol tells, so it works on Apache Kafka too. An Odradek
// broker adds its [Vitals] to the answer to DescribeLogDirs. The package imports nothing of Odradek.
package health

import (
	"encoding/json"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// vitalsTag is the tagged field that asks for them, and that carries them as JSON.
const vitalsTag = 10000

// Vitals is what a broker knows of itself and its peers. A later release may add fields.
type Vitals struct {
	// Controller is the active one, or -1 if that is not known. Adrift says that the broker cannot reach any.
	Controller int32 `json:"controller"`
	Adrift     bool  `json:"adrift,omitempty"`
	// PausesMs has the times for which its process has stood still in the last quarter of an hour.
	PausesMs []int64 `json:"pauses_ms,omitempty"`
	// Departures counts how often each broker has dropped out of sync in that time.
	Departures map[int32]int `json:"departures,omitempty"`
	FullDirs   []string      `json:"full_dirs,omitempty"`
	// Damaged has the partitions with a batch that could not be repaired.
	Damaged []string `json:"damaged,omitempty"`
	// Traffic is that of clients since its start, if the broker has http.listener.
	Traffic *Traffic `json:"traffic,omitempty"`
}

// Traffic counts records and their bytes.
type Traffic struct {
	BytesIn   int64 `json:"bytes_in"`
	BytesOut  int64 `json:"bytes_out"`
	RecordsIn int64 `json:"records_in"`
}

// Request returns what to ask each broker.
func Request() *kmsg.DescribeLogDirsRequest {
	request := kmsg.NewPtrDescribeLogDirsRequest()
	request.Version = 4
	request.UnknownTags.Set(vitalsTag, []byte{1})
	return request
}

// Wanted reports whether a request is one of those.
func Wanted(request *kmsg.DescribeLogDirsRequest) (wanted bool) {
	request.UnknownTags.Each(func(tag uint32, _ []byte) { wanted = wanted || tag == vitalsTag })
	return wanted
}

// AddTo puts the vitals into a response.
func (v *Vitals) AddTo(response *kmsg.DescribeLogDirsResponse) {
	text, _ := json.Marshal(v) // it has only strings and numbers
	response.UnknownTags.Set(vitalsTag, text)
}

// Of returns the vitals in a response, which are empty if it has none.
func Of(response *kmsg.DescribeLogDirsResponse) Vitals {
	v := Vitals{Controller: -1}
	response.UnknownTags.Each(func(tag uint32, text []byte) {
		if tag == vitalsTag && json.Unmarshal(text, &v) != nil {
			v = Vitals{Controller: -1}
		}
	})
	return v
}

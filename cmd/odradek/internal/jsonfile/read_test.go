package jsonfile

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestAFileIsReadHoweverItWasSaved(t *testing.T) {
	const text = "{\r\n  \"topics\": [{\"topic\": \"t\"}]\r\n}\r\n"
	little, big := []byte{0xff, 0xfe}, []byte{0xfe, 0xff}
	for _, c := range []byte(text) {
		little, big = append(little, c, 0), append(big, 0, c)
	}
	for encoding, data := range map[string][]byte{"UTF-8": []byte(text), "UTF-8 with a mark": []byte("\ufeff" + text), "UTF-16LE": little, "UTF-16BE": big} {
		name := filepath.Join(t.TempDir(), "topics.json")
		if err := os.WriteFile(name, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := ReadTopics(name); err != nil || !slices.Equal(got, []string{"t"}) {
			t.Errorf("%s: got %v and %v", encoding, got, err)
		}
	}
}

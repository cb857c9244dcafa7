package page

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"strings"
)

//go:embed assets
var assets embed.FS

func asset(names ...string) string {
	var text strings.Builder
	for _, name := range names {
		content, err := assets.ReadFile("assets/" + name)
		if err != nil {
			panic(err) // they are in the binary
		}
		text.Write(content)
	}
	return text.String()
}

// Write writes the file.
func (p *Page) Write(out io.Writer) error {
	var data bytes.Buffer
	packer := gzip.NewWriter(&data)
	if err := errors.Join(json.NewEncoder(packer).Encode(p), packer.Close()); err != nil {
		return err
	}
	script := asset("data.js", "paint.js", "timeline.js", "main.js")
	allowed := []string{allow(script)}
	for _, d := range p.Drawings { // a frame inherits the policy
		_, rest, _ := strings.Cut(d.HTML, "<script>")
		inner, _, _ := strings.Cut(rest, "</script>")
		allowed = append(allowed, allow(inner))
	}
	_, err := strings.NewReplacer(
		"{{scripts}}", strings.Join(allowed, " "), "{{style}}", asset("page.css"), "{{script}}", script, "{{data}}", base64.StdEncoding.EncodeToString(data.Bytes()),
	).WriteString(out, asset("page.html"))
	return err
}

// allow is the source by which a content security policy admits an inline script.
func allow(script string) string {
	sum := sha256.Sum256([]byte(script))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

package keyring

import (
	"crypto/x509"
	"encoding/asn1"
	"encoding/hex"
	"fmt"
	"net"
	"slices"
	"strings"
)

// checkHost goes by the common name of a certificate that lists no hosts, as Java does.
func checkHost(leaf *x509.Certificate, host string) error {
	if len(leaf.DNSNames) == 0 && net.ParseIP(host) == nil {
		leaf = &x509.Certificate{DNSNames: []string{leaf.Subject.CommonName}}
	}
	if err := leaf.VerifyHostname(host); err != nil {
		return fmt.Errorf("%w; use a name that it has, or set ssl.endpoint.identification.algorithm to nothing", err)
	}
	return nil
}

// The suffix tells encoding/asn1 that it is a set.
type attributeSET []struct {
	Type  asn1.ObjectIdentifier
	Value asn1.RawValue
}

// keywords is those of RFC 2253. Java writes any other attribute as numbers.
var keywords = map[string]string{
	"2.5.4.3": "CN", "2.5.4.6": "C", "2.5.4.7": "L", "2.5.4.8": "ST", "2.5.4.9": "STREET", "2.5.4.10": "O", "2.5.4.11": "OU",
	"0.9.2342.19200300.100.1.25": "DC", "0.9.2342.19200300.100.1.1": "UID",
}

// Subject spells a certificate's name as Java's X500Principal does, which is what ACLs have.
// Go's own spelling sorts the parts.
func Subject(certificate *x509.Certificate) string {
	var sequence []attributeSET
	if _, err := asn1.Unmarshal(certificate.RawSubject, &sequence); err != nil {
		return ""
	}
	var parts []string
	for _, set := range slices.Backward(sequence) {
		var attributes []string
		for _, a := range set {
			var text string
			name, known := keywords[a.Type.String()]
			if _, err := asn1.Unmarshal(a.Value.FullBytes, &text); known && err == nil {
				attributes = append(attributes, name+"="+escape(text))
			} else if known {
				attributes = append(attributes, name+"=#"+hex.EncodeToString(a.Value.FullBytes))
			} else {
				attributes = append(attributes, a.Type.String()+"=#"+hex.EncodeToString(a.Value.FullBytes))
			}
		}
		parts = append(parts, strings.Join(attributes, "+"))
	}
	return strings.Join(parts, ",")
}

func escape(value string) string {
	var b strings.Builder
	lead, trail := len(value)-len(strings.TrimLeft(value, " \r")), len(strings.TrimRight(value, " \r"))
	for i, c := range value {
		if c == 0 {
			b.WriteString(`\00`)
			continue
		}
		if strings.ContainsRune(`,=+<>#;"\`, c) || i < lead || i >= trail {
			b.WriteByte('\\')
		}
		b.WriteRune(c)
	}
	return b.String()
}

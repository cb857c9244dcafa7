package keyring

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"testing"
)

// Each spelling is what Java 17's X500Principal.getName gives.
func TestASubjectIsSpeltAsJavaDoes(t *testing.T) {
	type part = pkix.RelativeDistinguishedNameSET
	common, unit, country := asn1.ObjectIdentifier{2, 5, 4, 3}, asn1.ObjectIdentifier{2, 5, 4, 11}, asn1.ObjectIdentifier{2, 5, 4, 6}
	domain, email := asn1.ObjectIdentifier{0, 9, 2342, 19200300, 100, 1, 25}, asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 9, 1}
	ia5 := func(text string) asn1.RawValue { return asn1.RawValue{Tag: asn1.TagIA5String, Bytes: []byte(text)} }
	named := func(text string) pkix.RDNSequence { return pkix.RDNSequence{part{{Type: common, Value: text}}} }
	for want, name := range map[string]pkix.RDNSequence{
		"CN=alice,OU=pay,C=CZ":                {{{Type: country, Value: "CZ"}}, {{Type: unit, Value: "pay"}}, {{Type: common, Value: "alice"}}},
		"C=CZ,CN=alice":                       {{{Type: common, Value: "alice"}}, {{Type: country, Value: "CZ"}}},
		"CN=a+OU=b":                           {{{Type: common, Value: "a"}, {Type: unit, Value: "b"}}},
		"DC=example,DC=org":                   {{{Type: domain, Value: ia5("org")}}, {{Type: domain, Value: ia5("example")}}},
		"1.2.840.113549.1.9.1=#1603614062":    {{{Type: email, Value: ia5("a@b")}}},
		`CN=a\,b\=c\+d\<e\>f\#g\;h\"i\\j/k*l`: named(`a,b=c+d<e>f#g;h"i\j/k*l`),
		`CN=\ \ a b\ ,C=CZ`:                   append(pkix.RDNSequence{{{Type: country, Value: "CZ"}}}, named("  a b ")...),
		`CN=admin\00x`:                        named("admin\x00x"),
		"CN=Řehoř":                            named("Řehoř"),
	} {
		if got := Subject(&x509.Certificate{RawSubject: must(asn1.Marshal(name))}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

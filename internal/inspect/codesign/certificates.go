package codesign

import (
	"bytes"
	"crypto/x509"
	"encoding/asn1"
	"encoding/binary"
	"io"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
)

// Certificates returns, sorted, each certificate in a file's signature that may sign code. Those of a time stamp and
// of authorities are left out. They are found by their form, as Apple's wrapping is not DER.
func Certificates(source io.ReaderAt, file *binfile.File) [][]byte {
	signature, _ := readSignature(source, file)
	var found [][]byte
	// A certificate is a SEQUENCE with two bytes of length, which starts with another.
	const header = 4
	for at := 0; at+header < len(signature); at++ {
		if signature[at] != 0x20|asn1.TagSequence || signature[at+1] != 0x82 {
			continue
		}
		end := min(at+header+int(binary.BigEndian.Uint16(signature[at+2:])), len(signature))
		certificate, err := x509.ParseCertificate(signature[at:end])
		if err == nil && signsCode(certificate) {
			found = append(found, certificate.Raw)
		}
	}
	slices.SortFunc(found, bytes.Compare)
	return slices.CompactFunc(found, bytes.Equal)
}

func signsCode(certificate *x509.Certificate) bool {
	if certificate.IsCA && !bytes.Equal(certificate.RawIssuer, certificate.RawSubject) {
		return false
	}
	if slices.Contains(certificate.ExtKeyUsage, x509.ExtKeyUsageCodeSigning) {
		return true
	}
	return len(certificate.ExtKeyUsage) == 0 && !certificate.IsCA
}

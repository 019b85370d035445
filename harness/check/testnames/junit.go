package testnames

import (
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/autosure/autosure/state/fact"
	"github.com/autosure/autosure/state/text"
)

// MaxReport is the size in bytes of the largest JUnit report that is read.
const MaxReport = 256 << 20

// junitCase is a <testcase> element. The children that tell of a retry, such as <flakyFailure>, mean that it passed.
type junitCase struct {
	Class   string    `xml:"classname,attr"`
	Name    string    `xml:"name,attr"`
	Failure *struct{} `xml:"failure"`
	Error   *struct{} `xml:"error"`
	Skipped *struct{} `xml:"skipped"`
}

// FromJUnit reads a JUnit XML report, and gives names such as "test_cart.TestTotal > test_sum".
func FromJUnit(data []byte) (Tests, error) {
	if len(data) > MaxReport {
		return Tests{}, fact.Error("the test report is larger than {1} MiB", MaxReport>>20)
	}
	// Runners copy colour codes into their reports, and XML allows no control characters.
	decoder := xml.NewDecoder(strings.NewReader(text.Plain(text.Decode(data))))
	// The text is UTF-8 by now, whatever its declaration says.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	var found collector
	isReport := false
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		if start, ok := token.(xml.StartElement); ok {
			isReport = isReport || strings.HasPrefix(start.Name.Local, "testsuite")
			if start.Name.Local == "testcase" {
				err = readCase(decoder, start, &found)
			}
		}
		if err != nil {
			return Tests{}, fact.Error("the test report is not valid XML: {1}", err)
		}
	}
	if !isReport {
		return Tests{}, fact.Error("the test report is not JUnit XML: it has no <testsuite> element")
	}
	return found.tests(), nil
}

func readCase(decoder *xml.Decoder, start xml.StartElement, found *collector) error {
	var test junitCase
	if err := decoder.DecodeElement(&test, &start); err != nil {
		return err
	}
	name := test.Name
	if test.Class != "" && test.Class != name {
		name = test.Class + " > " + name
	}
	failed := test.Failure != nil || test.Error != nil
	if failed || test.Skipped == nil {
		found.add(name, !failed)
	}
	return nil
}

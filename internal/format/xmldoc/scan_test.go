package xmldoc_test

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"gooseneck/internal/format/xmldoc"
)

var blanks = strings.NewReplacer("\n", " ", "\t", " ") // encoding/xml leaves these in an attribute, against the standard

func scan(source io.Reader) (tokens []string, err error) {
	for s := xmldoc.NewScanner(source); ; {
		if err := s.Next(); errors.Is(err, io.EOF) {
			return tokens, nil
		} else if err != nil {
			return nil, err
		}
		token := map[xmldoc.Kind]string{xmldoc.Start: "<" + s.Name, xmldoc.End: "</" + s.Name,
			xmldoc.Text: "=" + s.Text, xmldoc.Comment: "#" + s.Text}[s.Kind]
		for i := 0; s.Kind == xmldoc.Start && i < len(s.Attributes); i++ {
			token += fmt.Sprintf(" %s=%q", s.Attributes[i].Name, blanks.Replace(s.Attributes[i].Value))
		}
		tokens = append(tokens, token)
	}
}

func scanByTheLibrary(text string) (tokens []string, err error) {
	name := func(n xml.Name) string {
		if n.Space == "" {
			return n.Local
		}
		return n.Space + ":" + n.Local
	}
	for d := xml.NewDecoder(strings.NewReader(text)); err == nil; {
		var token xml.Token
		switch token, err = d.RawToken(); token := token.(type) {
		case xml.StartElement:
			tag := "<" + name(token.Name)
			for _, a := range token.Attr {
				tag += fmt.Sprintf(" %s=%q", name(a.Name), blanks.Replace(a.Value))
			}
			tokens = append(tokens, tag)
		case xml.EndElement:
			tokens = append(tokens, "</"+name(token.Name))
		case xml.CharData:
			tokens = append(tokens, "="+string(token))
		case xml.Comment:
			tokens = append(tokens, "#"+string(token))
		}
	}
	return tokens, err
}

// FuzzScanner checks that tokens do not depend on how the text arrives, and are those of encoding/xml.
func FuzzScanner(f *testing.F) {
	f.Add(`<?xml version="1.0"?><!DOCTYPE a [<!-- ' --><!ENTITY e ">">]>` + "\r\n<a x:b = 'é&#x41;\"'\tc=\"\r\n\"><!--c--><b/>1 &lt; ]]<![CDATA[&\r]]></a >\n")
	f.Add("<a>&#13;&#xD800;\xff</a")
	lenient := regexp.MustCompile(`(?i)&#x0*d[89a-f]|&#0*5[5-7]|<![^-\[]|<!.*<!`) // there the library takes what is not XML
	f.Fuzz(func(t *testing.T, text string) {
		got, err := scan(strings.NewReader(text))
		if slow, slowErr := scan(iotest.OneByteReader(strings.NewReader(text))); !slices.Equal(got, slow) || (err == nil) != (slowErr == nil) {
			t.Fatalf("at once: %q, %v; byte by byte: %q, %v", got, err, slow, slowErr)
		}
		if want, wantErr := scanByTheLibrary(text); errors.Is(wantErr, io.EOF) && !slices.Equal(got, want) && !lenient.MatchString(text) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

func TestFaultsAreRefusedWithTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"<a>\n1 < 2</a>":                      "line 2: a name must stand",
		"<a>\n\nR&D\n</a>":                    "line 3: unknown entity &D",
		"<a>&#1;</a>":                         "&#1; is no character",
		"<a>\x01</a>":                         "U+0001",
		"<a>]]></a>":                          "&gt;",
		"<a b=1/>":                            "in quotes",
		"<a b='<'/>":                          "&lt;",
		"<a>\n\xe9\n</a>":                     "line 2: invalid UTF-8",
		"<a><!-- a -- b --></a>":              "may not hold --",
		"<a></a b>":                           "lacks its >",
		strings.Repeat("\n", 1e5) + "<a b='1": "line 100001: it ends in the middle",
	} {
		if err := xmldoc.Check(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q gave %v; want %q", text, err, want)
		}
	}
}

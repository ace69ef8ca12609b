package sample_test

import (
	"strings"
	"testing"

	"gooseneck/internal/base/value"
	"gooseneck/internal/format/delimited"
	"gooseneck/internal/kit/sample"
)

func readings(t *testing.T, text string) (all []*sample.Reading) {
	t.Helper()
	start, err := sample.ReadStart(delimited.NewReader(strings.NewReader(text), "in", delimited.Syntax{}), "in", "")
	if err != nil {
		t.Fatal(err)
	}
	for _, separator := range sample.Separators {
		all = append(all, start.Read(delimited.Syntax{Separator: separator, Quote: `"`}, sample.Size))
	}
	return all
}

func TestFindHeader(t *testing.T) {
	for _, c := range []struct {
		text, separator string
		line            int64
		column          int
	}{
		{"order_id,x\n1,2\n", ",", 1, 0},
		{"\n;;\nReport, final\nx;Order ID\n2;1\n", ";", 4, 1},
		{"```\norder_id\nx|order_id\n", "|", 3, 1},
	} {
		header, err := sample.FindHeader(readings(t, c.text), []string{"order_id"}, "separator")
		if err != nil {
			t.Fatalf("%q: %v", c.text, err)
		}
		column, _ := sample.Headings(header.Record().Cells).Only("order_id")
		if header.Syntax.Separator != c.separator || header.Record().Line != c.line || column != c.column {
			t.Errorf("%q: got separator %q, line %d and column %d", c.text, header.Syntax.Separator, header.Record().Line, column)
		}
	}
}

func TestAHeaderInDoubtIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\n": `no header names "id"`, "id;x|id\n": "choose one with separator", "id,ID\n": "twice", "7,a\nid,x\n8,b\n": "looks like data",
	} {
		header, err := sample.FindHeader(readings(t, text), []string{"id"}, "separator")
		if err == nil {
			_, err = header.Columns()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v; want %q", text, err, want)
		}
	}
}

func TestFindNotation(t *testing.T) {
	for kind, cases := range map[value.Type]map[string]string{
		value.Number: {
			"1,5|7": "1.5|7", "1.234|20,25": "1234|20.25", "1,234|20.25": "1234|20.25", "1,234,567": "1234567", "0,125": "0.125",
			"1\u00a0234,5": "1234.5", "1'234.5": "1234.5", "-$1.5|$2": "-1.5|2", "1,5 €": "1.5", "１２．５": "12.5", "1,5|n/a": "1.5|n/a",
			"1.5|7": "", "1,234": "", "1,5|2.5": "", "1.234 €": "", "5%": "", "about 5": "", "$1.5|€2.5": "1.5|€2.5",
		},
		value.Date: {
			"01/02/2024|13/02/2024": "2024-02-01|2024-02-13", "1/2/2024|1/13/2024 9:30": "2024-01-02|2024-01-13 9:30",
			"1 Feb 2024": "2024-02-01", "February 1, 2024": "2024-02-01", "01.02.2024": "", "01/01/2024": "", "13/01/24": "",
			"13/01/2024|01/13/2024": "", "13/01/2024|2024-01-02": "", "2024/01/02": "", "1 Foo 2024": "",
			"02/13/2024|01.03.2024": "", "2/13/2024 1:05 PM|2/1/2024 12:00:09 am": "2024-02-13 13:05|2024-02-01 00:00:09",
		},
	} {
		for column, want := range cases {
			var got []string
			texts := strings.Split(column, "|")
			if found := sample.FindNotation(kind, texts); found.Notation != nil {
				for _, text := range texts {
					if plain, ok := found.Plain(text); ok {
						text = plain
					}
					got = append(got, text)
				}
			}
			if strings.Join(got, "|") != want {
				t.Errorf("%q gave %q; want %q", column, got, want)
			}
		}
	}
}

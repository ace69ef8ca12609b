package edit_test

import (
	"strings"
	"testing"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func TestFuzzyMatch(t *testing.T) {
	for settings, want := range map[string]string{
		"max: 2, measure_field: m, fields: id":                     "frence|France|1|1/Rupert|Robert|2|3/NULL|NULL|NULL|NULL",
		"max: 1, match_case: true":                                 "frence|NULL/Rupert|NULL/NULL|NULL",
		"by: soundex, all_with: ','":                               "frence|France,French/Rupert|Robert/NULL|NULL",
		"max: 2, all_with: ','":                                    "frence|France,French/Rupert|Robert/NULL|NULL",
		"by: letter_pairs, min: 0.5, measure_field: m":             "frence|French|0.8/Rupert|NULL|NULL/NULL|NULL|NULL",
		"by: soundex, measure_field: m, fields: {name: id, as: n}": "frence|French|F652|2/Rupert|Robert|R163|3/NULL|NULL|NULL|NULL",
	} {
		steptest.Run(t, `
steps:
  - {name: known, data_grid: {fields: [name, id], rows: [[France, 1], [French, 2], [Robert, 3]]}}
  - {name: typed, data_grid: {fields: [x], rows: [[frence], [Rupert], [null]]}}
  - {from: [typed, known], fuzzy_match: {field: x, step: known, key: name, `+settings+`}}`, engine.Options{BatchRows: 2}).
			WantRows(t, "fuzzy_match", strings.Split(want, "/")...)
	}
}

func TestKettlesFuzzyMatch(t *testing.T) {
	tags := steptest.Tags
	pipeline := steptest.KettlePipeline("DataGrid", steptest.KettleRow("x", "MARHTA"),
		"FuzzyMatch", tags("from", "known", "lookupfield", "name",
			"mainstreamfield", "x", "outputmatchfield", "m", "closervalue", "Y", "minimalValue",
			"0.9", "maximalValue", "1", "algorithm", "jarowinkler",
			"lookup", tags("value", tags("name", "id", "rename", "n"))))
	known := tags("hop", tags("from", "known", "to", "FuzzyMatch")) + "</order>" +
		tags("step", tags("name", "known", "type", "DataGrid")+steptest.KettleRow("name", "MARTHA", "id", "7"))
	steptest.Run(t, strings.Replace(pipeline, "</order>", known, 1), engine.Options{}).WantRows(t, "FuzzyMatch", "MARHTA|MARTHA|7")
}

package text_test

import (
	"testing"

	"gooseneck/internal/base/vars"
	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

func TestJavasDefaultEncodingIsThatOfKettleFiles(t *testing.T) {
	steptest.InFolder(t, "in", "Zo\xeb \x80\n", "utf8", "n\nZoë\n")
	t.Setenv("PENTAHO_DI_JAVA_OPTIONS", "-Xmx1g -Dfile.encoding=Cp1252")
	scope, err := vars.Process()
	if err != nil {
		t.Fatal(err)
	}
	tags, options := steptest.Tags, engine.Options{Vars: scope}
	for encoding, want := range map[string]string{"": "Zo\xeb \x80\n", "UTF-8": "Zoë €\n"} {
		steptest.Run(t, steptest.KettlePipeline(
			"CsvInput", tags("filename", "in", "separator", ",", "fields", tags("field", tags("name", "n", "type", "String"))),
			"TextFileOutput", tags("file", tags("name", "out"), "encoding", encoding)), options).WantRows(t, "CsvInput", "Zoë €")
		steptest.WantFile(t, "out", want)
	}
	steptest.Run(t, "steps: [{name: read, csv_input: utf8}]", options).WantRows(t, "read", "Zoë")
}

func TestAKettleFileInAnEncodingThatJavaNames(t *testing.T) {
	pipeline := steptest.KettlePipeline("DataGrid", steptest.KettleRow("n", "Zo\xeb"), "Dummy", "")
	steptest.Run(t, `<?xml version="1.0" encoding="ISO8859_1"?>`+pipeline, engine.Options{}).WantRows(t, "DataGrid", "Zoë")
}

package text_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"gooseneck/internal/engine"
	"gooseneck/internal/testkit/steptest"
)

// lines gives a line for each of n numbers, which count up from first.
func lines(format string, first, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format+"\n", first+i)
	}
	return text.String()
}

func TestATotalIsNoKey(t *testing.T) {
	const named, count = "name;id\na;101\nb;102\nc;103\n", "is the number of keys above it"
	for name, c := range map[string]struct{ content, want string }{
		"in any language":            {named + "Anzahl;3\n", `line 5: "3" ` + count},
		"with no label":              {named + ";3\n", count},
		"label to the right":         {"id;name\n101;a\n102;b\n103;c\n3;Yhteensä\n", count},
		"in one column":              {"id\n101\n102\n103\n3\n", count},
		"among small keys":           {"name;id\na;9\nb;5\nc;7\nAntal;3\n", count},
		"after sorted keys":          {"id\n1\n5\n9\n3\n", count},
		"below a gap":                {"id\n9\n1\n5\n\n3\n", count},
		"above notes":                {named + "Anzahl;3\nStand: Mai\nAnn\n", `line 5: "3" ` + count},
		"above an average":           {named + "Anzahl;3\nMittel;102\n", `line 5: "3" ` + count},
		"with decimals":              {named + "Anzahl;3,00\n", count},
		"of two addresses":           {"id\na@x.org\nb@x.org\n2\n", count},
		"of a long list":             {"id\n7\n" + lines("%d", 50_000, 29_999) + "30000\n", `line 30002: "30000" ` + count},
		"with grouped digits":        {"name;id\n" + lines("a;%d", 5000, 1200) + "Anzahl;1.200\n", count},
		"a sum":                      {named + "Razem;306\n", "is the sum of the keys above it"},
		"a sum with no label":        {"name;id\na;1\nb;4\n;5\n", "is the sum of the keys above it"},
		"a distinct count":           {named + "c;103\nAnzahl;3\n", "far smaller"},
		"another figure":             {named + ";17\n", "its row stands apart"},
		"a word":                     {"id\n101\n102\n103\nYhteensä\n", "unlike the keys above it"},
		"among varied keys":          {"id\nann@x.org\nA B@x.org\n7@x.org\nEnde\n", "unlike the keys above it"},
		"among shuffled keys":        {"name;id\na;7\nb;2\nc;9\nAnzahl;3\n", count},
		"below one key":              {"name;id\na;1001\nAnzahl;1\n", count},
		"below days":                 {"id\n2024-01-01\n2024-01-02\n2\n", count},
		"above a year":               {"name;id\na;7\nb;9\nc;8\nAnzahl;3\nStand;2024\n", `line 5: "3" ` + count},
		"a count above a sum":        {"id\n17\n42\n88\n3\n147\n", `line 5: "3" ` + count},
		"a sum above a count":        {"id\n7\n12\n9\n28\n3\n", `line 5: "28" is the sum`},
		"above other figures":        {"name;id\nAnna;17\nPiotr;42\nOla;88\nIlość;3\nŚrodek;49\nRok;2024\n", `line 5: "3" ` + count},
		"a small sum":                {"id\n7\n12\n9\n28\n", "is the sum of the keys above it"},
		"a sum of two":               {"name;id\na;17\nb;42\nRazem;59\n", "is the sum of the keys above it"},
		"a whole average":            {named + "Mittel;102.00\n", "has a fraction"},
		"an average":                 {named + "Mittel;102,25\n", "has a fraction"},
		"a word below two":           {"id\n17\n42\nRazem\n", "unlike the keys above it"},
		"a word below a gap":         {"id\nann\nbob\ncy\n\nRazem\n", "below an empty line"},
		"beside a sum":               {"id;due\nann;10,50\nbob;11\ncy;12,25\nToplam;33,75\n", "beside the sum"},
		"beside a long sum":          {"id;due\n" + lines("A%d;7", 1, 500) + "Q4;3500\n", "beside the sum"},
		"a sum below twenty":         {"name;id\nAnna;1\nPiotr;2\nOla;5\nRazem;8\n", "is the sum of the keys above it"},
		"a bare small sum":           {"id\n1\n2\n5\n8\n", "is the sum of the keys above it"},
		"a sum that is next":         {"name;id\nAnna;1\nPiotr;5\nRazem;6\n", "is the sum of the keys above it"},
		"a round sum":                {"name;id\nAnna;10\nPiotr;30\nRazem;40\n", "is the sum of the keys above it"},
		"a count of two":             {"name;id\nAnna;1\nPiotr;5\nIlość;2\n", count},
		"a count that is next":       {"name;id\nAnna;9\nPiotr;1\nOla;2\nIlość;3\n", count},
		"a bare count that fits":     {"id\n7\n2\n9\n3\n", count},
		"a count in a gap":           {"name;id\na;4\nb;1\nc;2\nAnzahl;3\n", count},
		"below one small key":        {"name;id\nAnna;5\nIlość;1\n", count},
		"below one code":             {"name;id\nAnna;A7\nIlość;1\n", count},
		"below one longer key":       {"id\n17\n1\n", count},
		"a word below one":           {"id\nann@x.org\nKopā\n", "unlike the keys above it"},
		"beside one amount":          {"id;due\nann;10\nKopā;10\n", "beside the sum"},
		"beside a small sum":         {"id;due\nAnn;1\nBob;2\nCy;5\nKopā;8\n", "beside the sum"},
		"beside a count":             {"id;due\nAnn;10\nBob;12\nCy;9\nSkaits;3\n", "beside the number"},
		"a word in another case":     {"id\nann\nbob\ncy\nKopā\n", "written unlike"},
		"in another script":          {"id\nAnn\nBob\nCy\n以上\n", "written unlike"},
		"a word below codes":         {"id\nDE\nFR\nIT\nKOPĀ\n", "written unlike"},
		"a word alone in its row":    {"id;city\nAnn;Riga\nBob;Oslo\nCy;Rome\nKopā;\n", "the rest of its row"},
		"a word like the others":     {"id\nAnn\nBob\nCy\nRazem\n", "a common label"},
		"a count with a unit":        {"id\nA1\nB2\nC7\n3件\n", "holds the number of keys"},
		"in full-width digits":       {"id\n1A\n2B\n計２件\n", "holds the number of keys"},
		"with a unit, below one":     {"id\n17\n1件\n", "holds the number of keys"},
		"above many notes":           {named + "Total;3\n" + lines("note %d", 1, 9), `line 5: "Total" may mark`},
		"above notes with no key":    {"id,note\n101,a\n102,b\n103,c\n3,\n" + lines(",note %d", 1, 9), `line 5: "3" ` + count},
		"a subtotal":                 {named + "Subtotal;7\n" + lines("d;%d", 104, 900), `line 5: "Subtotal" may mark`},
		"a late subtotal":            {"name;id\n" + lines("a;%d", 9, 50_000) + "ИТОГО;7\n" + lines("b;%d", 1, 9), `50002: "ИТОГО"`},
		"a subtotal in any language": {"name;id\na;9\nb;1\nc;5\nKopā;15\n" + lines("d;%d", 104, 9), `line 5: "15" is the sum`},
		"a subtotal of codes":        {"g;id\nA;x1\nA;x2\nA Anzahl;2\n" + lines("B;y%d", 1, 9), `line 4: "2" ` + count},
		"a subtotal of a part":       {named + "\nd;7\ne;9\n;16\n" + lines("f;%d", 104, 9), `line 8: "16" is the number or the sum`},
		"a count in a series":        {"name,id\nAnn,6\nBob,5\nCy,4\nAnzahl,3\n", count},
		"an unknown one in a series": {"name,id\nAnn,6\nBob,5\nCy,4\nKopā,3\n", count},
		"a sum in a series":          {"name;id\nAnn;1\nBob;2\nRazem;3\n", "is the sum"},
		"an unknown sum in a series": {"name;id\na;1\nb;2\nKopā;3\n", "is the sum"},
		"no label in a series":       {"name;id\na;1\nb;2\n;3\n", "is the sum"},
		"a word among amounts":       {"id;due\n1;5\n2;6\n3;Kopā\n", "is the sum"},
		"a figure below a gap":       {"id\n101\n102\n103\n\n17\n", `line 6: "17" is unlike`},
		"an end mark":                {"id\nAnn\nBob\nCy\nEND\n", "written unlike"},
		"a word above a note":        {"id\nA1\nB2\nC3\nEnde\nMade by Ann\n", `line 5: "Ende" is unlike`},
	} {
		t.Run(name, func(t *testing.T) {
			steptest.InFolder(t, "keys", c.content)
			steptest.RunStep(t, "key_file: {file: keys, fields: [id]}").WantError(t, c.want, "move it to the top")
		})
	}
}

func TestOrdinaryLastKeys(t *testing.T) {
	for name, content := range map[string]string{
		"counting from one":               "id\n1\n2\n3\n",
		"counting with names":             "name;id\nAnn;1\nBob;2\nCharlotte;3\n",
		"counting in tens":                "name;id\nAnn;10\nBob;20\nCy;30\n",
		"two that add up":                 "id\n2\n3\n5\n",
		"with a negative one":             "id\n-500\n700\n900\n4\n",
		"with names to the right":         "id;name\n2;Bob\n3;Cy\n5;Eve\n",
		"one as the second key":           "id\n18\n1\n13\n17\n",
		"its own count, far from the end": "id\n22\n23\n40\n41\n18\n19\n6\n7\n52\n53\n30\n31\n",
		"two keys":                        "id\n5\n1\n",
		"names":                           "id\nAnn\nBob\nCy\nMcKay\n",
		"a name in two cases":             "id\nann\nbob\nANN\n",
		"codes from nought":               "id\nA0\nA1\nA2\nA3\n",
		"counting from nought":            "id\n" + lines("%d", 0, 20),
		"counting down":                   "id\n5\n4\n3\n2\n1\n",
		"counting down by two":            "id\n7\n6\n5\n4\n3\n2\n1\n",
		"shuffled":                        "id\n3\n1\n2\n",
		"repeated":                        "id\n1\n2\n2\n",
		"round":                           "id\n100\n200\n300\n",
		"one more digit":                  "name;id\na;97\nb;98\nc;99\n;100\n",
		"a small one":                     "id\n101\n102\n103\n7\n",
		"no name":                         "name;id\na;101\nb;102\nc;103\n;110\n",
		"a digit in a mailbox":            "id\nann@x.org\nbob@x.org\ncy@x.org\ndi2@x.org\n",
		"moved to the top":                "name;id\nAnzahl;3\na;101\nb;102\nc;103\n",
		"shuffled with names":             "name;id\na;4\nb;1\nc;2\nd;3\n",
		"a code below two":                "id\n17\n42\nA7\n",
		"a rising column":                 "id;line\n" + lines("A%d;%[1]d", 1, 30_000),
		"one amount twice":                "id;due\nann;0\nbob;50\ncy;0\ndi;50\n",
		"no address":                      "id,name,email\n1,Ann,a@x\n2,Bob,b@x\n3,Cy,\n",
		"the only note":                   "id,note\n1,\n2,\n3,dup\n",
		"a login with a digit":            "id\njdoe\nasmith\nbwayne\nmjones7\n",
		"an abbreviation":                 "id\nBerlin\nParis\nRome\nNYC\n",
		"a name of two words":             "id\nBerlin\nParis\nRome\nNew York\n",
		"a label at the top":              "firm;id\nTotal;7\nShell;9\nTotal;20\n" + lines("Esso;%d", 101, 9),
		"a count by chance":               "name;id\nAnn;9\nBob;1\nCy;5\nDi;3\nEd;18\n" + lines("Flo;%d", 101, 9),
		"sorted into kinds":               "id\n" + lines("%d", 1000, 300) + lines("A%d", 1, 20),
	} {
		t.Run(name, func(t *testing.T) {
			steptest.InFolder(t, "keys", content)
			o := steptest.Run(t, "steps: [{name: read, key_file: {file: keys, fields: [id]}}]", engine.Options{BatchRows: 2})
			if want := strings.Count(content, "\n") - 1; o.Err != nil || len(o.Rows("read")) != want {
				t.Errorf("got %d keys and %v; want %d", len(o.Rows("read")), o.Err, want)
			}
		})
	}
}

func TestFormulasAmongKeys(t *testing.T) {
	for formulas, want := range map[string]string{
		"A5=SUBTOTAL(103,A2:A4)":                        "11/12/13",
		"A5=SUM($A$2:$A$4)":                             "11/12/13",
		"A5=SUBTOTAL(104,Table1[id])":                   "11/12/13",
		"A4=SUBTOTAL(9,A2:A3)":                          "11/12/14",
		"A2=B2 A3=B3 A4=B4 A5=COUNT(A2:A4)":             "11/12/13",
		"A2=B2 A3=B3 A4=B4 A5=B5":                       "11/12/13/14",
		"A3=MAX(A2:A2)+1 A4=MAX(A2:A3)+1 A2=B2 A5=A4+1": "11/12/13/14",
		"A5=COUNTA(B2:B4)+11":                           `!row 5: "14" comes from a formula`,
	} {
		t.Run(formulas, func(t *testing.T) {
			compute := func(book *excelize.File) error {
				for formula := range strings.FieldsSeq(formulas) {
					cell, text, _ := strings.Cut(formula, "=")
					if err := book.SetCellFormula("Keys", cell, text); err != nil {
						return err
					}
				}
				return nil
			}
			steptest.InFolder(t, "keys", steptest.Workbook(t, "Keys", []any{"id"}, []any{11}, []any{12}, []any{13}, []any{14}, compute))
			steptest.RunStep(t, "key_file: {file: keys, fields: [id]}").Want(t, "read", want)
		})
	}
}

func TestARuleInASheetIsNoKey(t *testing.T) {
	book := excelize.NewFile()
	if err := book.SetSheetCol("Sheet1", "A1", &[]any{"id", 9, 1, 5, "-----", 3}); err != nil {
		t.Fatal(err)
	}
	steptest.InFolder(t)
	if err := book.SaveAs("keys.xlsx"); err != nil {
		t.Fatal(err)
	}
	steptest.RunStep(t, "key_file: {file: keys.xlsx, fields: [id]}").WantError(t, "row 6", "is the number of keys above it")
}

func TestShuffledKeysAreNoSubtotals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		var content strings.Builder
		content.WriteString("id\n")
		for _, n := range random.Perm(99)[:30] {
			fmt.Fprintln(&content, n+1)
		}
		steptest.InFolder(t, "keys", content.String()+"150\n120\n140\n110\n130\n")
		if err := steptest.RunStep(t, "key_file: {file: keys, fields: [id]}").Err; err != nil {
			t.Errorf("%v, in %s", err, strings.Fields(content.String()))
		}
	}
}

// Only the last key of a plain list can be taken for a total, so a list of ids below 100 is refused about once in 100 times.
func TestPlainListsAreSeldomRefused(t *testing.T) {
	const lists = 200
	names := strings.Fields("Ann Bob Cy Dmitri Eve Farid Gus Hannah Ivo Jo")
	steptest.InFolder(t)
	refusal := func(content string) error {
		if err := os.WriteFile("keys", []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return steptest.RunStep(t, "key_file: {file: keys, fields: [id]}").Err
	}
	for header, format := range map[string]string{"id": "%[2]d\n", "name;id": "%s;%d\n", "id,name": "%[2]d,%[1]s\n"} {
		random := rand.New(rand.NewPCG(1, 1))
		refused := 0
		for range lists {
			content, sum := header+"\n", 0
			for i, n := range random.Perm(99)[:len(names)] {
				content += fmt.Sprintf(format, names[i], n+1)
				sum += n + 1
			}
			if refusal(content) != nil {
				refused++
			}
			// A total that repeats the last key would delete nothing more.
			total := fmt.Sprintf(format, "Kopā", []int{sum, len(names)}[random.IntN(2)])
			isRepeat := strings.HasSuffix(content, fmt.Sprintf(format, names[len(names)-1], len(names)))
			if refusal(content+total) == nil && !isRepeat {
				t.Errorf("the total is read as a key in %q", content+total)
			}
		}
		if refused > lists/50 {
			t.Errorf("%d of %d lists under %q are refused", refused, lists, header)
		}
	}
}

package purge

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"gooseneck/internal/db"
)

// A loose match compares the database's lower of a column with keys that are put in lower case here, so the two must agree.
// That depends on the collation: some change only the letters of ASCII, Turkish ones turn I into a dotless i, ICU has a
// final sigma, and older ones lack newer letters. So the database is asked once what it makes of each letter.

// sigmaWord is a word that ends in a capital sigma.
const sigmaWord = "ΑΣ"

// lowerLikeDatabase returns the function that puts a key in lower case as the database does a column.
func lowerLikeDatabase(ctx context.Context, conn *db.Conn, table *db.Table, column *db.Column) (func(string) string, error) {
	words, err := wordsToProbe(ctx, conn, column)
	if err != nil {
		return nil, err
	}
	probe := conn.Literals(nil, &db.Column{Kind: db.KindText}, strings.Join(words, " "))[0]
	if conn.Traits().KeyArrays || column.Collation != "" { // the empty subquery lends the text its column's collation
		probe = "coalesce((SELECT ltrim(" + column.SQL + ") FROM " + table.SQL + " WHERE false), " + probe + ")"
	}
	rows, err := db.Texts(ctx, conn, "SELECT lower("+probe+")"+conn.Traits().NoTable)
	if err != nil {
		return nil, err
	}
	lowered := strings.Split(rows[0][0], " ")
	if len(lowered) != len(words) {
		return nil, fmt.Errorf("cannot tell how the database puts column %s in lower case; match the keys exactly", column.Name)
	}
	return newCaseMapping(words, lowered).lower, nil
}

// wordsToProbe returns capital letters that the column's character set is sure to hold, since any other would be an error.
// The first is I.
func wordsToProbe(ctx context.Context, conn *db.Conn, column *db.Column) ([]string, error) {
	var encoding string
	if conn.Traits().KeyArrays {
		rows, err := db.Texts(ctx, conn, "SELECT current_setting('server_encoding')")
		if err != nil {
			return nil, err
		}
		encoding = rows[0][0]
	}
	switch {
	case encoding == "UTF8" || strings.HasPrefix(column.Collation, "utf8mb4"):
		return capitalsUpTo(unicode.MaxRune), nil
	case strings.HasPrefix(column.Collation, "utf8"): // of up to three bytes
		return capitalsUpTo(0xFFFF), nil
	case column.Collation != "":
		return []string{"I"}, nil
	case slices.Contains([]string{"WIN1251", "WIN866", "KOI8R", "KOI8U", "ISO_8859_5"}, encoding):
		return []string{"I", "Я"}, nil
	case encoding == "WIN1253" || encoding == "ISO_8859_7":
		return []string{"I", "Ω"}, nil
	}
	return []string{"I", "É"}, nil
}

// capitalsUpTo leaves out the two letters that take more bytes in lower case, since MySQL cuts a text off after those.
func capitalsUpTo(last rune) []string {
	words := []string{"I", sigmaWord}
	for _, letters := range unicode.CaseRanges {
		for r := max(rune(letters.Lo), utf8.RuneSelf); r <= min(rune(letters.Hi), last); r++ {
			if small := unicode.ToLower(r); small != r && utf8.RuneLen(small) <= utf8.RuneLen(r) {
				words = append(words, string(r))
			}
		}
	}
	return words
}

// caseMapping is how a database's lower differs from Go's.
type caseMapping struct {
	exceptions    map[rune]string
	isASCIIOnly   bool
	hasFinalSigma bool
}

func newCaseMapping(words, lowered []string) caseMapping {
	m := caseMapping{exceptions: map[rune]string{}, isASCIIOnly: len(words) > 1 && slices.Equal(words[1:], lowered[1:])}
	for i, word := range words {
		if word == sigmaWord {
			m.hasFinalSigma = strings.HasSuffix(lowered[i], "ς")
		} else if lowered[i] != strings.ToLower(word) {
			m.exceptions[[]rune(word)[0]] = lowered[i]
		}
	}
	return m
}

func (m caseMapping) lower(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf && r != 'I':
			out.WriteRune(unicode.ToLower(r))
		case m.exceptions[r] != "":
			out.WriteString(m.exceptions[r])
		case r >= utf8.RuneSelf && m.isASCIIOnly, r == 'Σ' && m.hasFinalSigma:
			out.WriteRune(r)
		default:
			out.WriteRune(unicode.ToLower(r))
		}
	}
	if m.hasFinalSigma && strings.ContainsRune(text, 'Σ') { // its form depends on its place in the word
		return cases.Lower(language.Und).String(out.String())
	}
	return out.String()
}

package db

import (
	"slices"
	"strings"

	"gooseneck/internal/base/sqltext"
)

// Words is a statement's words and punctuation, without its comments. A qualified name is one word, and so is a string.
type Words []Word

// Word is a part of a statement, and its offset there.
type Word struct {
	Text   string
	Offset int
}

var wordPattern = lazyPattern(`[\w$@.#\x{80}-\x{10FFFF}]+|\S`)

// SplitWords splits a statement.
func SplitWords(syntax sqltext.Syntax, sql string) (words Words) {
	add := func(text string, offset int) {
		last := len(words) - 1
		if last >= 0 && (strings.HasSuffix(words[last].Text, ".") || text[0] == '.') {
			words[last].Text += text
		} else if last >= 0 || text != ";" { // servers pass over empty statements
			words = append(words, Word{text, offset})
		}
	}
	offset := 0
	for span := range syntax.Spans(sql) {
		switch span.Kind {
		case sqltext.Comment:
		case sqltext.Code:
			for _, match := range wordPattern().FindAllStringIndex(span.Text, -1) {
				add(span.Text[match[0]:match[1]], offset+match[0])
			}
		default:
			add(span.Text, offset)
		}
		offset += len(span.Text)
	}
	return words
}

// At returns a word in capitals, or "" if there is none at that index.
func (w Words) At(index int) string {
	if index < 0 || index >= len(w) {
		return ""
	}
	return strings.ToUpper(w[index].Text)
}

// Index returns where a phrase of keywords first occurs, or -1.
func (w Words) Index(phrase ...string) int {
	isKeyword := func(word Word, keyword string) bool { return strings.EqualFold(word.Text, keyword) }
	for i := range len(w) - len(phrase) + 1 {
		if slices.EqualFunc(w[i:i+len(phrase)], phrase, isKeyword) {
			return i
		}
	}
	return -1
}

// Skip returns the words after any leading ones that are among the keywords.
func (w Words) Skip(keywords ...string) Words {
	for slices.Contains(keywords, w.At(0)) {
		w = w[1:]
	}
	return w
}

// CreatesTemporary reports whether the statement starts as CREATE TEMPORARY does.
func (w Words) CreatesTemporary() bool {
	kind := w.Skip("CREATE", "OR", "REPLACE", "LOCAL", "GLOBAL").At(0)
	return w.At(0) == "CREATE" && (kind == "TEMP" || kind == "TEMPORARY")
}

// Targets returns the names of the objects that a TRUNCATE, ALTER, DROP or CREATE INDEX changes. It gives nil for other statements.
func (w Words) Targets() (names []string) {
	var rest Words
	switch verb := w.At(0); {
	case verb == "TRUNCATE":
		rest = w[1:].Skip("TABLE")
	case (verb == "ALTER" || verb == "DROP") && slices.Contains([]string{"TABLE", "VIEW", "INDEX", "SEQUENCE"}, w.At(1)):
		rest = w[2:]
	}
	if on := w.Index("ON"); on > 0 && w.Skip("CREATE", "DROP", "UNIQUE").At(0) == "INDEX" {
		rest = w[on+1:]
	}
	for rest = rest.Skip("IF", "EXISTS", "ONLY"); len(rest) > 0; rest = rest[2:].Skip("ONLY") {
		names = append(names, rest[0].Text)
		if rest.At(1) != "," {
			break
		}
	}
	return names
}

func (w Words) beginsOrCommits() bool {
	rest := w.Skip("BEGIN", "START", "COMMIT", "END", "WORK", "TRAN", "TRANSACTION", "DEFERRED", "IMMEDIATE", "EXCLUSIVE")
	return len(rest) < len(w) && slices.Contains([]string{"", "READ", "ISOLATION", "WITH"}, rest.At(0))
}

// LeavesTransactionOpen reports whether a script begins a transaction, and has nothing after that which could end it.
func LeavesTransactionOpen(syntax sqltext.Syntax, statements []string) bool {
	isBegin := func(statement string) bool {
		verb := syntax.Verb(statement)
		return (verb == "BEGIN" || verb == "START") && SplitWords(syntax, statement).beginsOrCommits()
	}
	mayEnd := func(statement string) bool {
		return controlsTransaction(syntax, statement) || SplitWords(syntax, statement).Index("COMMIT") >= 0
	}
	for i, statement := range slices.Backward(statements) {
		if isBegin(statement) {
			return !slices.ContainsFunc(statements[i+1:], mayEnd)
		}
	}
	return false
}

var readOnlySetting = lazyPattern(`(?i)\b(tx|transaction|default_transaction)_read_only\W*?(\s+to\s|:?=)\s*'?(\w*)`)

// controlsTransaction reports whether a statement begins or ends a transaction, or asks that transactions may write.
func controlsTransaction(syntax sqltext.Syntax, sql string) bool {
	if verb := syntax.Verb(sql); verb == "SELECT" || verb == "WITH" { // these may be very long
		return false
	}
	words := SplitWords(syntax, sql)
	switch words.At(0) {
	case "BEGIN":
		return words.beginsOrCommits() || words.At(1) == "DEFERRABLE" || words.Index("NOT", "DEFERRABLE") == 1
	case "START", "COMMIT", "END", "ABORT", "XA":
		return true
	case "ROLLBACK":
		return words.Index("TO") < 0
	case "PREPARE":
		return words.At(1) == "TRANSACTION"
	case "SET":
		switchesOff := func(match []string) bool {
			return !slices.Contains([]string{"on", "1", "true"}, strings.ToLower(match[3]))
		}
		return words.Index("READ", "WRITE") >= 0 || slices.ContainsFunc(readOnlySetting().FindAllStringSubmatch(sql, -1), switchesOff)
	}
	return false
}

// withoutStrings returns a statement on one line, with its strings left out since they may be secret.
func withoutStrings(syntax sqltext.Syntax, sql string) string {
	var text strings.Builder
	for span := range syntax.Spans(sql) {
		switch span.Kind {
		case sqltext.Code, sqltext.Name:
			text.WriteString(span.Text)
		case sqltext.Comment:
			text.WriteString(" ")
		default:
			text.WriteString("'…'")
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

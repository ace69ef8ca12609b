package kettle

import (
	_ "embed" // for the tables of keys and codes
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
)

var (
	//go:embed injection_keys.txt
	injectionKeysText string
	//go:embed injection_codes.txt
	injectionCodesText string
)

// injectionKey says where one of Kettle's keys leads in a step's XML. The head of injection_keys.txt explains its parts.
type injectionKey struct {
	list     string // the path of the element that is repeated for each row, if there is one
	tag      string // the path of the tag, from that element or else from the step
	form     string
	ifOn     string
	unlessOn string
	newText  string
	isOlder  bool
}

// noTag is the path of a key that has no effect.
const noTag = "-"

// injectionKeys holds the keys of each type of step, whose name is in lower case.
var injectionKeys = sync.OnceValue(func() map[string]map[string]injectionKey {
	byType := map[string]map[string]injectionKey{}
	for heading, line := range sections(injectionKeysText) {
		types, kind, _ := strings.Cut(strings.ToLower(heading), "]")
		words := strings.Fields(line)
		key := parseInjectionKey(words[1], words[2:])
		key.isOlder = strings.TrimSpace(kind) == "older"
		for _, name := range strings.Fields(types) {
			if byType[name] == nil {
				byType[name] = map[string]injectionKey{}
			}
			byType[name][words[0]] = key
		}
	}
	return byType
})

func parseInjectionKey(path string, words []string) injectionKey {
	key := injectionKey{tag: path}
	if list, tag, repeats := strings.Cut(path, "[]"); repeats {
		key.list, key.tag = list, strings.TrimPrefix("."+tag, "./")
	}
	for _, word := range words {
		switch option, text, _ := strings.Cut(word, ":"); option {
		case "if":
			key.ifOn = text
		case "unless":
			key.unlessOn = text
		case "new":
			key.newText = text
		default:
			key.form = word
		}
	}
	if key.newText == "" && key.isFlag() {
		key.newText = key.encode("N")
	}
	return key
}

// injectionCodes holds, for each form, the spellings of each code. The first spelling is the code itself.
var injectionCodes = sync.OnceValue(func() map[string][][]string {
	byForm := map[string][][]string{}
	for heading, line := range sections(injectionCodesText) {
		form := strings.TrimSuffix(heading, "]")
		byForm[form] = append(byForm[form], strings.Split(line, "|"))
	}
	return byForm
})

// sections gives each line of a table with the heading above it, less its opening bracket.
func sections(table string) iter.Seq2[string, string] {
	return func(yield func(heading, line string) bool) {
		heading := ""
		for line := range strings.Lines(table) {
			line = strings.TrimSpace(line)
			switch {
			case line == "" || line[0] == '#':
			case line[0] == '[':
				heading = line[1:]
			case !yield(heading, line):
				return
			}
		}
	}
}

func (k injectionKey) isFlag() bool { return k.form == "flag" || k.form == "yes_no" }

// takesRows reports whether every row counts, and not only the first.
func (k injectionKey) takesRows() bool { return k.list != "" || k.form == "numbered" }

// encode returns what Kettle would write into the tag for an injected text.
func (k injectionKey) encode(text string) string {
	trimmed := strings.TrimSpace(text)
	number, err := strconv.ParseFloat(trimmed, 64)
	isNumber := err == nil && math.Abs(number) < math.MaxInt64
	isTrue := isYes(trimmed) || isNumber && number != 0
	switch {
	case k.form == "flag" && isTrue:
		return "Y"
	case k.form == "flag":
		return "N"
	case k.form == "yes_no" && isTrue:
		return "yes"
	case k.form == "yes_no":
		return "no"
	case k.form == "number" && isNumber:
		return strconv.FormatInt(int64(math.Round(number)), 10)
	}
	for position, spellings := range injectionCodes()[k.form] {
		isSpelled := slices.ContainsFunc(spellings, func(spelling string) bool { return strings.EqualFold(spelling, trimmed) })
		if isSpelled || isNumber && number == float64(position) {
			return spellings[0]
		}
	}
	return text
}

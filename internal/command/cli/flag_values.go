package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// checkFlagValues refuses a flag that would take the next flag as its value. The parser allows that, so a missing
// file name in "--report --dry-run" would make a rehearsal real.
func checkFlagValues(command *cobra.Command, words []string) error {
	if command.DisableFlagParsing {
		return nil
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.AddFlagSet(command.LocalFlags())
	flags.AddFlagSet(command.InheritedFlags())
	for i := 0; i+1 < len(words) && words[i] != "--"; i++ {
		flag := flagTakingNextWord(flags, words[i])
		if flag == nil {
			continue
		}
		i++
		if !looksLikeFlag(words[i]) || isSQL(flag, words[i]) {
			continue
		}
		next, _, hasValue := strings.Cut(strings.TrimSpace(words[i]), "=")
		if hasValue { // it may be a secret
			next += "=..."
		}
		return fmt.Errorf("--%s needs a value, and %s looks like a flag; if that is the value, write --%[1]s=%[2]s", flag.Name, next)
	}
	return checkRepeats(flags, words)
}

// choosingFlags say which rows a command works on.
var choosingFlags = []string{
	"db", "right-db", "from", "to", "schema", "to-schema", "table", "right-table", "to-table", "keys", "sheet", "query", "where", "rules",
}

// checkRepeats refuses two values for such a flag, unless it takes several. The parser would keep only the last, so
// "--where a --where b" would delete rows that fail the first condition.
func checkRepeats(flags *pflag.FlagSet, words []string) (repeat error) {
	given := map[string]string{}
	flags.SetOutput(io.Discard)
	_ = flags.ParseAll(words, func(flag *pflag.Flag, value string) error { // cobra reports what cannot be parsed
		_, takesSeveral := flag.Value.(pflag.SliceValue)
		earlier, isGiven := given[flag.Name]
		given[flag.Name] = value
		if isGiven && earlier != value && !takesSeveral && slices.Contains(choosingFlags, flag.Name) {
			cure := cmp.Or(map[string]string{"where": "join the conditions with AND or OR"}[flag.Name], "run the command once for each")
			repeat = fmt.Errorf("--%s is given twice, and takes one value; %s", flag.Name, cure)
		}
		return nil
	})
	return repeat
}

// flagTakingNextWord returns the flag in a word if its value is the word that follows, and otherwise nil.
func flagTakingNextWord(flags *pflag.FlagSet, word string) *pflag.Flag {
	takesValue := func(flag *pflag.Flag) bool { return flag != nil && flag.NoOptDefVal == "" }
	if name, isLong := strings.CutPrefix(word, "--"); isLong {
		if flag := flags.Lookup(name); takesValue(flag) {
			return flag
		}
		return nil
	}
	letters, isShort := strings.CutPrefix(word, "-")
	if !isShort {
		return nil
	}
	// In a group such as -qp, the first flag that takes a value takes the rest of the word, if there is any.
	letters, _, hasValue := strings.Cut(letters, "=")
	for i := range len(letters) {
		flag := flags.ShorthandLookup(letters[i : i+1])
		if !takesValue(flag) {
			continue
		}
		if i == len(letters)-1 && !hasValue {
			return flag
		}
		break
	}
	return nil
}

// looksLikeFlag is false for a lone dash, a negative number, and dashes before a space.
func looksLikeFlag(word string) bool {
	word = strings.TrimSpace(word)
	name := strings.TrimLeft(word, "-")
	return word == "--" || name != word && strings.IndexFunc(name, unicode.IsLetter) == 0
}

// isSQL reports whether a flag takes SQL, and the word is a comment with a further line or a condition such as "-n > 5".
func isSQL(flag *pflag.Flag, word string) bool {
	if placeholder, _ := pflag.UnquoteUsage(flag); placeholder != "SQL" {
		return false
	}
	word = strings.TrimSpace(word)
	if strings.HasPrefix(word, "--") {
		return strings.Contains(word, "\n")
	}
	return strings.ContainsFunc(word, unicode.IsSpace)
}

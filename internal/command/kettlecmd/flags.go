package kettlecmd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"gooseneck/internal/base/suggest"
)

// commandLine is what pan or kitchen was given.
type commandLine struct {
	flags  map[string]string
	params map[string]string
	args   []string
}

var (
	valueFlags  = strings.Fields("file level logfile log param rep user pass trustuser dir maxloglines maxlogtimeout initialDir")
	switchFlags = strings.Fields("norep listdir listrep listparam version safemode metrics")
	// These export or unpack archives, or sign in to a server.
	refusedFlags = strings.Fields("jarfile exprep export zip")
)

// parse takes -name=value, -name:value and -name value, with a slash as good as the dash. All else is a positional
// argument, unless it looks like a flag that is misspelt.
func (t Tool) parse(words []string) (commandLine, error) {
	line := commandLine{flags: map[string]string{}, params: map[string]string{}}
	withValue := slices.Concat(valueFlags, t.valueFlags)
	switches := slices.Concat(switchFlags, t.switchFlags)
	for ; len(words) > 0; words = words[1:] {
		word := strings.TrimSpace(words[0])
		if !strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "/") {
			line.args = append(line.args, words[0])
			continue
		}
		name, text, joined := word[1:], "", false
		if at := strings.IndexAny(name, "=:"); at >= 0 {
			name, text, joined = name[:at], name[at+1:], true
		}
		switch nearest := suggest.Nearest(name, slices.Concat(withValue, switches)); {
		case slices.Contains(refusedFlags, name):
			return line, fmt.Errorf("the flag -%s is not supported; run the files themselves, with -file", name)
		case slices.Contains(switches, name):
			line.flags[name] = cmp.Or(text, "Y")
		case slices.Contains(withValue, name):
			if !joined {
				if words = words[1:]; len(words) == 0 {
					return line, fmt.Errorf("the flag -%s needs a value", name)
				}
				text = words[0]
				if t.looksLikeFlag(text, word) { // the word is not shown, as it may be a password
					return line, fmt.Errorf("the flag -%s needs a value, and the next word looks like a flag; "+
						"if that is the value, write -%[1]s=VALUE", name)
				}
			}
			if err := line.set(name, text); err != nil {
				return line, err
			}
		case nearest != "" && len(name) > 2 && (word[0] == '-' || joined):
			return line, fmt.Errorf("there is no flag -%s; did you mean -%s?", name, nearest)
		default:
			line.args = append(line.args, words[0])
		}
	}
	return line, nil
}

// looksLikeFlag reports whether the word that follows a flag is another flag rather than its value. A slash also starts
// a path, so it counts only before a flag's name, and not in "-dir /export", where such names are usual.
func (t Tool) looksLikeFlag(word, flag string) bool {
	word = strings.TrimSpace(word)
	if name, hasSlash := strings.CutPrefix(word, "/"); hasSlash {
		if at := strings.IndexAny(name, "=:"); at >= 0 {
			name = name[:at]
		} else if flag == "-dir" && !strings.HasPrefix(name, "list") {
			return false
		}
		return slices.Contains(slices.Concat(valueFlags, switchFlags, refusedFlags, t.valueFlags, t.switchFlags), name)
	}
	name := strings.TrimLeft(word, "-")
	return name != word && strings.IndexFunc(name, unicode.IsLetter) == 0
}

func (line commandLine) set(flag, text string) error {
	if flag != "param" {
		line.flags[flag] = text
		return nil
	}
	name, given, ok := strings.Cut(text, "=")
	if !ok {
		return fmt.Errorf("-param needs NAME=VALUE, and %q has no =", name)
	}
	if _, repeated := line.params[name]; !repeated {
		line.params[name] = given
	}
	return nil
}

func (line commandLine) isOn(flag string) bool {
	return strings.EqualFold(line.flags[flag], "Y") || strings.EqualFold(line.flags[flag], "true")
}

// value is for the flags to which schedulers give the word None when they have nothing.
func (line commandLine) value(flag string) string {
	if text := line.flags[flag]; text != "None" {
		return text
	}
	return ""
}

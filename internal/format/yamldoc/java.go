package yamldoc

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"gooseneck/internal/base/lazy"
	"gooseneck/internal/base/value"
)

// The plain values of YAML 1.1, as far as Kettle's library knows them.
var (
	oldBooleans = map[string]bool{
		"yes": true, "Yes": true, "YES": true, "true": true, "True": true, "TRUE": true, "on": true, "On": true, "ON": true,
		"no": false, "No": false, "NO": false, "false": false, "False": false, "FALSE": false, "off": false, "Off": false, "OFF": false,
	}
	oldSpecials = map[string]float64{".inf": math.Inf(1), "+.inf": math.Inf(1), "-.inf": math.Inf(-1), ".nan": math.NaN()}
	oldWhole    = lazy.Regexp(`^[-+]?(0b[01_]+|0[0-7_]*|0x[\da-fA-F_]+|[1-9][\d_]*(:[0-5]?\d)*)$`)
	oldFraction = lazy.Regexp(`^[-+]?((\d[\d_]*\.[\d_]*|\.[\d_]+)([eE][-+]\d+)?|\d[\d_]*(:[0-5]?\d)+\.[\d_]*)$`)
	oldTime     = lazy.Regexp(`^(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?` +
		`(?:[ \t]*(?:Z|([-+])(\d\d?)(?::(\d\d))?))?)?$`)
)

// OldValue reads a scalar by the rules of YAML 1.1, as a bool, *big.Int, float64, time.Time or string.
// It returns nil for a null, a list and a mapping.
func OldValue(n *Node) any {
	const longestNumber = 1000 // reading digits takes more than linear time
	if IsNull(n) || n.Kind != yaml.ScalarNode {
		return nil
	}
	text := n.Value
	if n.Style != 0 && n.ShortTag() == "!!str" || text == "" || len(text) > longestNumber {
		return text
	}
	if truth, found := oldBooleans[text]; found {
		return truth
	}
	if !strings.ContainsAny(text[:1], "0123456789+-.") {
		return text
	}
	if special, found := oldSpecials[strings.ToLower(text)]; found {
		return special
	}
	if oldWhole().MatchString(text) || oldFraction().MatchString(text) {
		return oldNumber(text)
	}
	if parts := oldTime().FindStringSubmatch(text); parts != nil {
		return oldMoment(parts)
	}
	return text
}

// oldNumber also reads numbers in base 60, such as 1:30.
func oldNumber(text string) any {
	digits, isNegative := strings.CutPrefix(strings.TrimPrefix(strings.ReplaceAll(text, "_", ""), "+"), "-")
	places := strings.Split(digits, ":")
	if strings.Contains(digits, ".") {
		var sum float64
		for _, place := range places {
			part, _ := strconv.ParseFloat(place, 64) // one that is too large is infinite, as in Java
			sum = sum*60 + part
		}
		if isNegative {
			return -sum
		}
		return sum
	}
	sum, ok := new(big.Int).SetString(places[0], 0)
	if !ok {
		return text
	}
	for _, place := range places[1:] {
		part, _ := strconv.ParseInt(place, 10, 64) // it has one or two digits
		sum.Add(sum.Mul(sum, big.NewInt(60)), big.NewInt(part))
	}
	if isNegative {
		sum.Neg(sum)
	}
	return sum
}

// oldMoment takes the groups of oldTime. A time with no zone is in UTC.
func oldMoment(parts []string) time.Time {
	parts[7] = (parts[7] + "000")[:3]
	n := make([]int, len(parts))
	for i, part := range parts {
		n[i], _ = strconv.Atoi(part) // a part that is missing is 0
	}
	offset := n[9]*60*60 + n[10]*60
	if parts[8] == "-" {
		offset = -offset
	}
	return time.Date(n[1], time.Month(n[2]), n[3], n[4], n[5], n[6], n[7]*1e6, time.FixedZone("", offset))
}

// KettleText returns a value as Kettle puts it into a String field: a list as YAML, and a mapping as {a:  1,b:  2}.
func KettleText(n *Node) (string, error) {
	if !IsList(n) {
		return string(appendKettle(nil, n)), nil
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(restyled(n)); err != nil {
		return "", err
	}
	err := encoder.Close()
	return text.String(), err
}

func appendKettle(dst []byte, n *Node) []byte {
	if n.Kind != yaml.MappingNode {
		return AppendJava(dst, n)
	}
	return appendPairs(dst, n, ":  ", ",", appendKettle)
}

// AppendJava appends what Java's toString gives for a value.
func AppendJava(dst []byte, n *Node) []byte {
	switch v := OldValue(n).(type) {
	case string:
		return append(dst, v...)
	case bool:
		return strconv.AppendBool(dst, v)
	case *big.Int:
		return v.Append(dst, 10)
	case float64:
		return value.AppendDouble(dst, v)
	case time.Time:
		return v.Local().AppendFormat(dst, "Mon Jan 02 15:04:05 MST 2006")
	}
	if IsNull(n) {
		return append(dst, "null"...)
	}
	if !IsList(n) {
		return appendPairs(dst, n, "=", ", ", AppendJava)
	}
	dst = append(dst, '[')
	for i, item := range n.Content {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = AppendJava(dst, item)
	}
	return append(dst, ']')
}

func appendPairs(dst []byte, mapping *Node, afterKey, between string, appendValue func([]byte, *Node) []byte) []byte {
	dst = append(dst, '{')
	for i := 0; i < len(mapping.Content); i += 2 {
		if i > 0 {
			dst = append(dst, between...)
		}
		dst = appendValue(append(AppendJava(dst, mapping.Content[i]), afterKey...), mapping.Content[i+1])
	}
	return append(dst, '}')
}

// restyled copies a value in the style of Kettle's library, which writes a collection of only scalars on one line.
func restyled(n *Node) *Node {
	styled := &Node{Kind: n.Kind, Value: n.Value}
	if n.Kind != yaml.ScalarNode {
		if !slices.ContainsFunc(n.Content, func(child *Node) bool { return child.Kind != yaml.ScalarNode }) {
			styled.Style = yaml.FlowStyle
		}
		for _, child := range n.Content {
			styled.Content = append(styled.Content, restyled(child))
		}
		return styled
	}
	switch OldValue(n).(type) {
	case string:
		if _, staysText := OldValue(styled).(string); !staysText {
			styled.Style = yaml.SingleQuotedStyle
		}
	case time.Time:
	default:
		styled.Value = string(AppendJava(nil, n))
	}
	return styled
}

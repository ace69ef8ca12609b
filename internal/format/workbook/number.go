package workbook

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"gooseneck/internal/base/batch"
)

// numbers knows what a number means under each of a workbook's styles.
type numbers struct {
	styles   []style
	from1904 bool
}

type style struct {
	isDate    bool
	isClock   bool // it shows hours, minutes or seconds, and no date
	isElapsed bool // it counts hours or minutes past their usual limits, as [h]:mm does
	digits    int  // under a format such as 00000, which shows leading zeros
}

// decoration matches the parts of a format that say nothing of the value: quotes, escapes, colours and conditions.
var decoration = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^]]*]`) })

// addStyle takes the next style by the number of its format, which is one of custom or else built in.
func (n *numbers) addStyle(format int, custom map[int]style) {
	s, isCustom := custom[format]
	if !isCustom {
		s.isDate = format >= 14 && format <= 22 || format >= 27 && format <= 36 ||
			format >= 45 && format <= 47 || format >= 50 && format <= 58
		s.isClock, s.isElapsed = format >= 18 && format <= 21 || format >= 45 && format <= 47, format == 46
	}
	n.styles = append(n.styles, s)
}

func styleOf(format string) style {
	if len(format) <= 255 && strings.Trim(format, "0") == "" {
		return style{digits: len(format)}
	}
	letters := strings.ToLower(decoration().ReplaceAllString(format, ""))
	isElapsed := elapsed().MatchString(format)
	return style{
		isDate: isElapsed || strings.ContainsAny(letters, "ymdhs"), isElapsed: isElapsed,
		isClock: isElapsed || strings.ContainsAny(letters, "hs") && !strings.ContainsAny(letters, "yd"),
	}
}

var elapsed = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\[(h+|m+|s+)]`) })

// clockText writes so many days as hours, minutes and seconds, to the millisecond.
func clockText(days float64) string {
	millis := int64(math.Round(math.Abs(days) * secondsADay * 1000))
	sign := ""
	if days < 0 && millis > 0 {
		sign = "-"
	}
	return fmt.Sprintf("%s%02d%s", sign, millis/3_600_000, time.UnixMilli(millis).UTC().Format(":04:05.999"))
}

const (
	lastDay     = 2_958_465 // 31 December 9999
	secondsADay = 24 * 60 * 60
	timeLayout  = time.DateTime + ".999"

	// The number of 1 January 1970 in each of Excel's calendars.
	epoch1900, epoch1904 = 25569, 24107
	// The first counts a 29 February 1900, so its days before March are one lower than they would be.
	march1900 = 61
)

// serial returns the number that stands for so many seconds since 1970.
func (n *numbers) serial(seconds float64) float64 {
	if n.from1904 {
		return seconds/secondsADay + epoch1904
	}
	days := seconds/secondsADay + epoch1900
	if days < march1900 {
		days--
	}
	return days
}

// time is the inverse of serial, to the millisecond.
func (n *numbers) time(days float64) time.Time {
	epoch := int64(epoch1900)
	if n.from1904 {
		epoch = epoch1904
	} else if days < march1900 {
		epoch--
	}
	const millisADay = secondsADay * 1000
	return time.UnixMilli(int64(math.Round(days*millisADay)) - epoch*millisADay).UTC()
}

// cell gives a number, or the time that it stands for. A whole number keeps the leading zeros that its format shows.
func (n *numbers) cell(v float64, styleIndex int) batch.Cell {
	var s style
	if styleIndex >= 0 && styleIndex < len(n.styles) {
		s = n.styles[styleIndex]
	}
	if s.isElapsed && math.Abs(v) < lastDay || s.isClock && v >= 0 && v < 1 {
		return batch.Cell{Kind: batch.ClockCell, Text: clockText(v) + " " + n.time(v).Format(timeLayout)}
	}
	if s.isDate && v >= 0 && v < lastDay+1 {
		return batch.Cell{Kind: batch.TimeCell, Text: n.time(v).Format(timeLayout)}
	}
	text := strconv.FormatFloat(v, 'f', -1, 64)
	if len(text) < s.digits && v >= 0 && v == math.Trunc(v) {
		text = strings.Repeat("0", s.digits-len(text)) + text
	}
	return batch.Cell{Kind: batch.DoubleCell, Text: text}
}

// Shown returns a cell's value as text. A number that may have been rounded gets an exponent, as a spreadsheet
// shows it, so that it cannot pass for the id that was entered.
func Shown(cell batch.Cell) (text string, rounded bool) {
	switch cell.Kind {
	case batch.TimeCell:
		return strings.TrimSuffix(cell.Text, " 00:00:00"), false
	case batch.ClockCell:
		text, _, _ = strings.Cut(cell.Text, " ")
		return text, false
	case batch.BooleanCell:
		return strings.ToUpper(cell.Text), false
	case batch.DoubleCell:
		if len(cell.Text) <= 15 {
			break
		}
		v, _ := strconv.ParseFloat(cell.Text, 64)
		if batch.IsRounded(v) {
			return strconv.FormatFloat(v, 'E', 14, 64), true
		} else if v != math.Trunc(v) { // 0.1 + 0.2 is shown as 0.3
			v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'E', 14, 64), 64)
			return strconv.FormatFloat(v, 'f', -1, 64), false
		}
	}
	return cell.Text, false
}

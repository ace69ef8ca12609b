package pattern

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// A table is given up past the first two limits, and kept to ASCII past the third.
const maxStates, maxInstructions, maxStretches = 512, 1000, 64

// table is a deterministic automaton. A state stands for the instructions that a match may have reached.
type table struct {
	next    [][utf8.RuneSelf + maxStretches]uint16 // by ASCII character, and then by stretch
	accepts []bool                                 // if the text ends here
	// stretches are where the runs of other characters start that the pattern treats alike, or nil for too many.
	stretches []rune
}

func (t *table) match(text string) (matched, known bool) {
	var state uint16
	for _, c := range text {
		if c >= utf8.RuneSelf {
			if t.stretches == nil {
				return false, false
			}
			following, _ := slices.BinarySearch(t.stretches, c+1)
			c = utf8.RuneSelf + rune(following-1)
		}
		state = t.next[state][c]
	}
	return t.accepts[state], true
}

// newTable returns nil for a pattern that is too large, or that looks at words or lines.
func newTable(tree *syntax.Regexp) *table {
	program, err := syntax.Compile(tree.Simplify())
	if err != nil || len(program.Inst) > maxInstructions || slices.ContainsFunc(program.Inst, func(i syntax.Inst) bool {
		return i.Op == syntax.InstEmptyWidth && syntax.EmptyOp(i.Arg)&^(syntax.EmptyBeginText|syntax.EmptyEndText) != 0
	}) {
		return nil
	}
	start := uint32(program.Start)
	t := &table{stretches: stretchesOf(program)}
	states := [][]uint32{{start}}
	numbers := map[string]uint16{}
	for context := syntax.EmptyBeginText; len(t.next) < len(states); context = 0 {
		if len(states) > maxStates {
			return nil
		}
		waiting, _ := follow(program, states[len(t.next)], context)
		_, accepts := follow(program, states[len(t.next)], context|syntax.EmptyEndText)
		var row [utf8.RuneSelf + maxStretches]uint16
		for c := range utf8.RuneSelf + len(t.stretches) {
			sample := rune(c)
			if c >= utf8.RuneSelf {
				sample = t.stretches[c-utf8.RuneSelf]
			}
			state := []uint32{start} // a match may begin anywhere
			for _, at := range waiting {
				if i := &program.Inst[at]; i.Op == syntax.InstMatch {
					state = []uint32{at} // and once found, it stays so
					break
				} else if i.MatchRune(sample) {
					state = append(state, i.Out)
				}
			}
			slices.Sort(state)
			state = slices.Compact(state)
			key, _ := binary.Append(nil, binary.LittleEndian, state) // numbers always encode
			if numbers[string(key)] == 0 {
				numbers[string(key)] = uint16(len(states))
				states = append(states, state)
			}
			row[c] = numbers[string(key)]
		}
		t.next = append(t.next, row)
		t.accepts = append(t.accepts, accepts)
	}
	return t
}

func stretchesOf(program *syntax.Prog) []rune {
	starts := []rune{utf8.RuneSelf}
	for _, inst := range program.Inst {
		if len(inst.Rune) == 1 { // which may stand for its other cases too
			r := inst.Rune[0]
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				starts = append(starts, other, other+1)
			}
			starts = append(starts, r, r+1)
			continue
		}
		for pair := range slices.Chunk(inst.Rune, 2) {
			starts = append(starts, pair[0], pair[1]+1)
		}
	}
	slices.Sort(starts)
	starts = slices.Compact(starts[slices.Index(starts, utf8.RuneSelf):])
	if len(starts) > maxStretches {
		return nil
	}
	return starts
}

// follow takes every step that reads no character, and returns the instructions at which that ends.
func follow(program *syntax.Prog, from []uint32, context syntax.EmptyOp) (waiting []uint32, matched bool) {
	seen := make([]bool, len(program.Inst))
	for stack := slices.Clone(from); len(stack) > 0; {
		at := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if seen[at] {
			continue
		}
		seen[at] = true
		switch i := program.Inst[at]; i.Op {
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, i.Out, i.Arg)
		case syntax.InstCapture, syntax.InstNop:
			stack = append(stack, i.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(i.Arg)&^context == 0 {
				stack = append(stack, i.Out)
			}
		default:
			waiting = append(waiting, at)
			matched = matched || i.Op == syntax.InstMatch
		}
	}
	return waiting, matched
}

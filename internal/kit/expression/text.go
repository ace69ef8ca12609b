package expression

import (
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/google/uuid"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/pattern"
	"gooseneck/internal/base/scalar"
	"gooseneck/internal/base/value"
)

// Writer binds the texts of a batch, one slice for each argument, and returns what appends the result of a row.
type Writer func(ctx context.Context, texts [][]string) func(dst []byte, row int) ([]byte, error)

// scratch is the room in which the results of a batch are written before they are copied into one allocation.
type scratch struct {
	text []byte
	ends []int
}

var spareScratch = sync.Pool{New: func() any { return new(scratch) }}

// Write returns the text that a writer makes of others. It is null where any of them is.
func (b *Binder) Write(writer Writer, args ...Term) Term {
	args = slices.Clone(args)
	for i, arg := range args {
		args[i] = b.As(arg, value.String)
	}
	return b.Combine(value.String, args, func(ctx context.Context, n int, columns []batch.Column) (_ batch.Column, faults []batch.Fault) {
		texts := make([][]string, len(columns))
		for i, column := range columns {
			texts[i] = valuesOf[string](column)
		}
		out := &batch.Strings{Values: make([]string, n), Nulls: anyNull(n, columns)}
		write := writer(ctx, texts)
		room := spareScratch.Get().(*scratch)
		defer spareScratch.Put(room)
		text, ends := room.text[:0], room.ends[:0]
		for row := range n {
			if row&(rowsPerCheck-1) == rowsPerCheck-1 && ctx.Err() != nil {
				return batch.Nulls(value.String, n), nil // Until reports it
			}
			if !out.IsNull(row) {
				longer, err := write(text, row)
				if err == nil && len(longer)-len(text) > value.MaxText {
					err = value.CheckGrowth(longest(texts, row), len(longer)-len(text))
				}
				if err == nil {
					text = longer
				} else {
					out.SetNull(row)
					faults = append(faults, batch.Fault{Row: row, Err: err})
				}
			}
			ends = append(ends, len(text))
		}
		all, start := string(text), 0
		for row, end := range ends {
			out.Values[row], start = all[start:end], end
		}
		room.text, room.ends = text, ends
		return out, faults
	})
}

func longest(texts [][]string, row int) (size int) {
	for _, column := range texts {
		size = max(size, len(column[row]))
	}
	return size
}

// Editing returns the Function of an edit.
func Editing(edit scalar.Edit) Function {
	return Of(1, func(b *Binder, args ...Term) Term {
		return b.Write(func(_ context.Context, texts [][]string) func([]byte, int) ([]byte, error) {
			return func(dst []byte, row int) ([]byte, error) { return edit(dst, texts[0][row]), nil }
		}, args...)
	})
}

// Join puts texts one after another.
func (b *Binder) Join(parts ...Term) Term {
	return b.Write(func(_ context.Context, texts [][]string) func([]byte, int) ([]byte, error) {
		return func(dst []byte, row int) ([]byte, error) {
			start := len(dst)
			for _, part := range texts {
				size := len(dst) - start + len(part[row])
				if size > value.MaxText && size > longest(texts, row) {
					return nil, value.ErrTooLong
				}
				dst = append(dst, part[row]...)
			}
			return dst, nil
		}
	}, parts...)
}

// Replacing returns the Function of a text, a regular expression in Java's syntax, and what replaces its first
// matches, or all of them if most is negative. In a template, $1 stands for a group.
func Replacing(most int, template bool) Function {
	type replacer struct {
		*pattern.Search
		with pattern.Replacement
	}
	withText := func(search *pattern.Search, with string) (r replacer, err error) {
		r = (replacer{search, pattern.Verbatim(with)})
		if template {
			r.with, err = search.Template(with)
		}
		return r, err
	}
	return Of(3, func(b *Binder, args ...Term) Term {
		var search *pattern.Search
		var fixed replacer
		if source, ok := TextOf(args[1]); ok {
			var err error
			if search, err = pattern.CompileSearch(source); err != nil {
				return b.Fail("%w", err)
			} else if with, ok := TextOf(args[2]); ok {
				if fixed, err = withText(search, with); err != nil {
					return b.Fail("%w", err)
				}
			}
		}
		return b.Write(func(ctx context.Context, texts [][]string) func([]byte, int) ([]byte, error) {
			compile := cached(pattern.CompileSearch)
			return func(dst []byte, row int) (_ []byte, err error) {
				r, search := fixed, search
				if search == nil {
					search, err = compile(texts[1][row])
				}
				if r.Search == nil && err == nil {
					r, err = withText(search, texts[2][row])
				}
				if err != nil {
					return nil, err
				}
				return r.Replace(ctx, dst, texts[0][row], r.with, most)
			}
		}, args...)
	})
}

// Matching is the Function of a text and a regular expression in Java's syntax that must match all of it.
func Matching() Function { return Searching(pattern.Compile, (*pattern.Pattern).MatchContext) }

// Hashing returns the Function that writes, in its own way, the digest of a text.
func Hashing(newHash func() hash.Hash, write func(dst, digest []byte) []byte) Function {
	return Of(1, func(b *Binder, args ...Term) Term {
		return b.Write(func(_ context.Context, texts [][]string) func([]byte, int) ([]byte, error) {
			h, room := newHash(), []byte(nil)
			return func(dst []byte, row int) ([]byte, error) {
				h.Reset()
				room = append(room[:0], texts[0][row]...)
				h.Write(room)
				room = h.Sum(room[:0])
				return write(dst, room), nil
			}
		}, args...)
	})
}

// Lookup gives, for each text, the row of results that places names for it, or else the row otherwise, where -1 is null.
func (b *Binder) Lookup(text Term, places map[string]int, otherwise int, results batch.Column, t value.Type) Term {
	return b.Apply(text, t, func(column batch.Column) (batch.Column, []batch.Fault) {
		rows := make([]int, column.Len())
		for row, key := range valuesOf[string](column) {
			place, listed := places[key]
			rows[row] = place
			if !listed {
				rows[row] = otherwise
			}
		}
		return results.Take(rows), nil
	})
}

func textFunctions() map[string]Function {
	space := Constant(" ")
	all := map[string]Function{
		"len":  Pure1(func(text string) int64 { return int64(utf8.RuneCountInString(text)) }),
		"trim": Pure1(strings.TrimSpace), "trimLeft": Pure1(value.TrimLeft.Apply), "trimRight": Pure1(value.TrimRight.Apply),
		"left": Pure2(scalar.Left), "right": Pure2(scalar.Right), "repeat": Try2(scalar.Repeat),
		"substring": Pure3(scalar.Cut).Defaults(ToTheEnd()), "indexOf": Pure3(scalar.Index).Defaults(Constant[int64](0)),
		"lastIndexOf": Pure2(scalar.LastIndex), "padLeft": Try3(scalar.PadLeft).Defaults(space),
		"padRight": Try3(scalar.PadRight).Defaults(space),
		"replace":  Try3(scalar.Replace), "replacePattern": Replacing(-1, true),
		"extract": Searching(pattern.CompileSearch, (*pattern.Search).Extract),
		"part": Pure3(func(text, separator string, n int64) string {
			part, _ := scalar.Part(text, separator, n)
			return part
		}),
		"concat": {1, MaxDepth, func(b *Binder, args ...Term) Term {
			parts := make([]Term, len(args))
			for i, arg := range args {
				parts[i] = b.Coalesce(b.PlainText(arg), Constant(""))
			}
			return b.Join(parts...)
		}},
		"md5": Hashing(md5.New, hex.AppendEncode), "sha1": Hashing(sha1.New, hex.AppendEncode),
		"sha256":      Hashing(sha256.New, hex.AppendEncode),
		"levenshtein": Comparing(scalar.Levenshtein), "damerau": Comparing(scalar.Damerau),
		"jaro": Comparing(scalar.Jaro), "jaroWinkler": Comparing(scalar.JaroWinkler),
		"matchesWhole": Matching(), "containsMatch": Searching(pattern.CompileSearch, (*pattern.Search).IsIn),
		"uuid": Generating(uuid.NewString),
	}
	for name, edit := range map[string]scalar.Edit{
		"lower": scalar.Lower, "upper": scalar.Upper, "initCap": scalar.InitCap, "reverse": scalar.Reverse,
		"digits": scalar.Digits, "withoutDigits": scalar.WithoutDigits, "soundex": scalar.Soundex, "metaphone": scalar.Metaphone,
		"escapeXML": scalar.EscapeXML, "unescapeXML": scalar.UnescapeXML,
		"escapeHTML": scalar.EscapeHTML, "unescapeHTML": scalar.UnescapeHTML,
		"escapeURL": scalar.EscapeURL,
	} {
		all[name] = Editing(edit)
	}
	return all
}

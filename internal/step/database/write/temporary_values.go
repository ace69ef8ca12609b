package write

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"gooseneck/internal/base/batch"
	"gooseneck/internal/base/value"
	"gooseneck/internal/db"
	"gooseneck/internal/db/ddl"
)

// temporaryValues gives cells for a column that no row of its table has, and none of them twice.
type temporaryValues struct {
	conn    *db.Conn
	search  db.Search
	convert db.ValueConverter
	next    candidates
	unused  []db.Row // found, and not yet given
}

// candidates gives values as text, and then false.
type candidates func() (string, bool)

var errNoUnusedValue = errors.New("its type has too few values that no row uses; widen the column, or let it be null")

// hasTemporaryValues reports whether newTemporaryValues can be called for a column.
func hasTemporaryValues(conn *db.Conn, c db.Column) bool {
	d := ddl.Declare(conn, c)
	return sequenceOf(c, d) != nil || randomValues(c, d) != nil
}

func newTemporaryValues(ctx context.Context, conn *db.Conn, table *db.Table, c db.Column) (_ *temporaryValues, err error) {
	d := ddl.Declare(conn, c)
	v := &temporaryValues{conn: conn, next: randomValues(c, d)}
	v.search = db.Search{Match: db.Match{Table: table, Terms: []db.Term{db.NewTerm(c, db.Equal)}}, Columns: []db.Column{c}}
	if ordered := sequenceOf(c, d); ordered != nil {
		rows, err := db.Texts(ctx, conn, "SELECT max("+c.SQL+") FROM "+table.SQL)
		if err != nil {
			return nil, err
		}
		v.next = ordered.around(conn.Display(&c, []byte(rows[0][0])))
	}
	field := value.NewField(c.Name, value.String)
	if c.Kind == db.KindBinary {
		field.Type = value.Binary
	}
	v.convert, err = conn.NewValueConverter(field, &c)
	return v, err
}

// take gives n rows of one cell.
func (v *temporaryValues) take(ctx context.Context, n int) ([]db.Row, error) {
	for size := n; len(v.unused) < n; size *= 2 {
		var texts []string
		for len(texts) < size {
			text, ok := v.next()
			if !ok {
				break
			}
			texts = append(texts, text)
		}
		if texts == nil {
			return nil, errNoUnusedValue
		}
		rows := db.Rows(len(texts), []*batch.Strings{v.convert(batch.Of(texts...))})
		isUsed := make([]bool, len(rows))
		err := v.conn.Find(ctx, v.search, rows, func(i int, _ db.Row) error {
			isUsed[i] = true
			return nil
		})
		if err != nil {
			return nil, err
		}
		for i, row := range rows {
			if !isUsed[i] {
				v.unused = append(v.unused, row)
			}
		}
	}
	taken := v.unused[:n]
	v.unused = v.unused[n:]
	return taken, nil
}

// randomValues gives nil unless the column is for texts, bytes or UUIDs.
func randomValues(c db.Column, d value.Declaration) candidates {
	const mostRepeats = 1000 // after so many in a row, a short column has hardly any other value
	random := func() string {
		text := rand.Text()
		return text[:min(len(text), cmp.Or(d.Size, len(text)))]
	}
	if d.Class == value.ClassUUID {
		random = uuid.NewString
	} else if c.Kind != db.KindText && c.Kind != db.KindBinary {
		return nil
	}
	isGiven := map[string]bool{}
	return func() (string, bool) {
		for range mostRepeats {
			if text := random(); !isGiven[text] {
				isGiven[text] = true
				return text, true
			}
		}
		return "", false
	}
}

// sequence is the whole numbers, days or seconds that a column can hold, each under a number.
type sequence struct {
	least, most *big.Int
	spell       func(*big.Int) string
	read        func(string) (*big.Int, bool)
}

// sequenceOf gives nil unless the column is for numbers or times.
func sequenceOf(c db.Column, d value.Declaration) *sequence {
	const exactInFloat32, secondsADay = 24, 86_400
	power := func(base, exponent int) *big.Int {
		return new(big.Int).Exp(big.NewInt(int64(base)), big.NewInt(int64(exponent)), nil)
	}
	seconds := int64(max(1, c.Resolution/time.Second))
	switch {
	case d.Class == value.ClassInteger && d.Unsigned:
		return numbersBelow(power(2, d.Size), false)
	case d.Class == value.ClassInteger:
		return numbersBelow(power(2, d.Size-1), true)
	case d.Class == value.ClassDecimal && d.Size > 0:
		return numbersBelow(power(10, d.Size-d.Scale), true)
	case c.Kind == db.KindInteger, c.Kind == db.KindDecimal:
		return numbersBelow(power(2, 63), true)
	case c.Kind == db.KindFloat, c.Kind == db.KindFloat32:
		return numbersBelow(power(2, exactInFloat32), true)
	case d.Class == value.ClassDay:
		return times(time.DateOnly, secondsADay, "1000-01-01", "9999-12-31")
	case d.Class == value.ClassTimeOfDay:
		return times(time.TimeOnly, 1, "00:00:00", "23:59:59")
	case d.Class == value.ClassInstant && c.Kind == db.KindTimestamp: // MySQL's, in any time zone
		return times(time.DateTime, 1, "1970-01-02 00:00:00", "2038-01-18 00:00:00")
	case d.Class == value.ClassWallClock, d.Class == value.ClassInstant:
		return times(time.DateTime, seconds, "1900-01-01 00:00:00", "9999-12-31 00:00:00")
	}
	return nil
}

func numbersBelow(limit *big.Int, isSigned bool) *sequence {
	s := &sequence{least: new(big.Int), most: limit.Sub(limit, big.NewInt(1)), spell: (*big.Int).String}
	if isSigned {
		s.least.Neg(s.most)
	}
	s.read = func(text string) (*big.Int, bool) {
		whole, _, _ := strings.Cut(text, ".")
		return new(big.Int).SetString(whole, 10)
	}
	return s
}

// times counts in steps of so many seconds.
func times(layout string, step int64, least, most string) *sequence {
	s := &sequence{spell: func(n *big.Int) string { return time.Unix(n.Int64()*step, 0).UTC().Format(layout) }}
	s.read = func(text string) (*big.Int, bool) {
		at, err := time.Parse(layout, strings.Replace(text[:min(len(text), len(layout))], "T", " ", 1))
		return big.NewInt(at.Unix() / step), err == nil
	}
	s.least, _ = s.read(least)
	s.most, _ = s.read(most)
	return s
}

// around gives the values above the column's greatest, and then those below it. Both are the likeliest to pass its checks.
func (s *sequence) around(greatest string) candidates {
	start, ok := s.read(greatest)
	if !ok || start.Cmp(s.most) > 0 { // as infinity is
		start = s.most
	}
	start = slices.MaxFunc([]*big.Int{start, s.least}, (*big.Int).Cmp)
	n, step := new(big.Int).Set(start), big.NewInt(1)
	return func() (string, bool) {
		if n.Add(n, step).Cmp(s.most) > 0 {
			n.Set(start)
			step.Neg(step)
		}
		return s.spell(n), n.Cmp(s.least) >= 0
	}
}

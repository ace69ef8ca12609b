package main

import (
	"bufio"
	"crypto/md5"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// shape is a kind of input. All have the same first columns, so that any case of the survey can take any of them.
type shape string

const (
	plain  shape = "plain"
	wide   shape = "wide"   // 200 columns, and a twentieth of the rows
	quoted shape = "quoted" // text that is not ASCII, with quotes, commas and line breaks
	sparse shape = "sparse" // seven in ten values are null, but for the id
	skewed shape = "skewed" // a few ids are most of the rows
)

var shapes = []shape{plain, wide, quoted, sparse, skewed}

func (s shape) rows(usual int) int {
	if s == wide {
		return max(usual/20, 1)
	}
	return usual
}

func (s shape) columns() []string {
	names := []string{"id", "email", "country", "amount", "created", "token"}
	for s == wide && len(names) < 200 {
		names = append(names, fmt.Sprint("c", len(names)))
	}
	return names
}

// fields describes the columns to a step that reads them.
func (s shape) fields() []any {
	var fields []any
	for _, name := range s.columns() {
		field := map[string]string{"name": name}
		switch name {
		case "id":
			field["type"] = "Integer"
		case "amount":
			field["type"] = "Number"
		case "created":
			field["type"], field["format"] = "Date", "yyyy-MM-dd HH:mm:ss"
		}
		fields = append(fields, field)
	}
	return fields
}

func token(id int) string {
	sum := md5.Sum([]byte(strconv.Itoa(id)))
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:])
}

// write writes a row for each id. Its email, country and token follow from the id, so they can serve as keys too.
func (s shape) write(out *bufio.Writer, ids []int) {
	random := rand.New(rand.NewPCG(3, uint64(len(ids))))
	epoch := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	skew := rand.NewZipf(random, 1.2, 1, uint64(len(ids)-1))
	writer := csv.NewWriter(out)
	width := len(s.columns())
	check(writer.Write(s.columns()))
	for _, id := range ids {
		if s == skewed {
			id = ids[skew.Uint64()]
		}
		row := []string{
			strconv.Itoa(id), fmt.Sprintf("user%d@example.com", id), fmt.Sprint("C", id%50),
			fmt.Sprintf("%.2f", float64(random.IntN(10_000))/100),
			epoch.Add(time.Duration(random.IntN(150_000_000)) * time.Second).Format(time.DateTime), token(id),
		}
		for len(row) < width {
			row = append(row, strconv.FormatInt(random.Int64N(1<<30), 36))
		}
		if s == quoted {
			row[1] = strings.Replace(row[1], "user", []string{"Müller, José ", `"Иван" `, "山田\n太郎", "straße"}[id%4], 1)
			row[2] = fmt.Sprint("Ü", id%50)
		}
		for i := 1; s == sparse && i < width; i++ {
			if random.IntN(10) < 7 {
				row[i] = ""
			}
		}
		check(writer.Write(row))
	}
	writer.Flush()
}

// shaped returns the path of a file whose ids are those from offset+1 to offset+rows, shuffled.
func (b *bench) shaped(s shape, rows, offset int) string {
	return b.cached(fmt.Sprintf("%s-%d-%d.csv", s, rows, offset), func(out *bufio.Writer) {
		ids := shuffled(rows, rows)
		for i := range ids {
			ids[i] += offset
		}
		s.write(out, ids)
	})
}

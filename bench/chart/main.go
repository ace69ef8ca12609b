// Chart draws the rows of docs/benchmarks.md that have a target, so that each figure is typed only once.
//
//	go run ./bench/chart <docs/benchmarks.md >docs/benchmarks.svg
package main

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"
)

// bar is a way of doing a workload. Its ratio and its target are shares of the peer's time.
type bar struct {
	workload, way string
	ratio, target float64
}

func main() {
	page, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(draw(barsOf(string(page))))
}

func barsOf(page string) (bars []bar) {
	var workload string
	var ratioAt, targetAt int
	for line := range strings.Lines(page) {
		cells := strings.Split(strings.ReplaceAll(line, "`", ""), "|")
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		if !strings.HasPrefix(line, "|") || targetAt <= 0 {
			ratioAt = slices.Index(cells, "Ratio")
			targetAt = slices.Index(cells, "Target")
			continue
		}
		workload = cmp.Or(cells[1], workload)
		ratio, _ := strconv.ParseFloat(cells[ratioAt], 64)
		if target, err := strconv.ParseFloat(strings.TrimSuffix(cells[targetAt], ", **missed**"), 64); err == nil {
			bars = append(bars, bar{workload, cells[2], ratio, target})
		}
	}
	return bars
}

// The layout, in pixels.
const left, top, pitch, peerWidth, longest = 370, 56, 22, 200, 2.0

func draw(bars []bar) string {
	var svg strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	x := func(ratio float64) float64 { return left + ratio*peerWidth }
	bottom := top + len(bars)*pitch
	add(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%d" font-family="sans-serif" font-size="12" fill="#1f2328">`, x(longest)+50, bottom+12)
	add(`<rect width="100%%" height="100%%" rx="6" fill="#fff"/>`)
	add(`<text x="12" y="22" font-size="14"><tspan font-weight="bold">Time as a share of the peer's.</tspan> Shorter is better, and a tick marks a target of up to %g.</text>`, longest)
	for ratio, name := range []string{"0", "the peer", "2"} {
		add(`<path d="M%.0f %dV%d" stroke="#afb8c1"/>`, x(float64(ratio)), top-4, bottom)
		add(`<text x="%.0f" y="%d" text-anchor="middle" fill="#59636e">%s</text>`, x(float64(ratio)), top-9, name)
	}
	for i, b := range bars {
		y, colour := top+i*pitch, "#218bff"
		if b.ratio > b.target {
			colour = "#e16f24"
		}
		if i == 0 || b.workload != bars[i-1].workload {
			add(`<text x="12" y="%d" font-weight="bold">%s</text>`, y+15, html.EscapeString(b.workload))
		}
		add(`<text x="%d" y="%d" text-anchor="end">%s</text>`, left-8, y+15, html.EscapeString(b.way))
		add(`<rect x="%d" y="%d" width="%.0f" height="14" fill="%s"/>`, left, y+4, min(b.ratio, longest)*peerWidth, colour)
		add(`<text x="%.0f" y="%d">%.2f</text>`, x(longest)+12, y+15, b.ratio)
		if b.target <= longest {
			add(`<path d="M%.0f %dv20" stroke="#1f2328" stroke-width="2"/>`, x(b.target), y+1)
		}
	}
	add("</svg>")
	return svg.String()
}

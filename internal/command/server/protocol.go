package server

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"net/http"
	"strings"

	"gooseneck/internal/base/kettlelog"
	"gooseneck/internal/command/supervise"
	"gooseneck/internal/engine"
)

const dateLayout = "2006/01/02 15:04:05.000"

// endpoint gives the document that answers a request.
type endpoint func(*http.Request) (any, error)

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	document, err := e(r)
	answer(w, document, err)
}

func answer(w http.ResponseWriter, document any, err error) {
	w.Header().Set("Content-Type", "text/xml; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if err != nil {
		w.WriteHeader(statusOf(err))
		document = result{Result: "ERROR", Message: err.Error()}
	}
	fmt.Fprint(w, xml.Header)
	_ = xml.NewEncoder(w).Encode(document) // it fails only if the client has gone
}

type result struct {
	XMLName xml.Name `xml:"webresult"`
	Result  string   `xml:"result"`
	Message string   `xml:"message"`
	ID      string   `xml:"id"`
}

type overview struct {
	XMLName         xml.Name  `xml:"serverstatus"`
	Status          string    `xml:"statusdesc"`
	Transformations []*report `xml:"transstatuslist>transstatus"`
	Jobs            []*report `xml:"jobstatuslist>jobstatus"`
}

// report is a jobstatus or a transstatus.
type report struct {
	XMLName   xml.Name
	JobName   string       `xml:"jobname,omitempty"`
	TransName string       `xml:"transname,omitempty"`
	ID        string       `xml:"id"`
	Status    string       `xml:"status_desc"`
	Error     string       `xml:"error_desc"`
	Date      string       `xml:"log_date"`
	Paused    string       `xml:"paused,omitempty"`
	Steps     []stepReport `xml:"stepstatuslist>stepstatus"`
	FirstLine int          `xml:"first_log_line_nr"`
	LastLine  int          `xml:"last_log_line_nr"`
	Outcome   *outcome     `xml:"result"`
	Log       string       `xml:"logging_string"`
}

func newReport(isJob bool, name string) *report {
	if isJob {
		return &report{XMLName: xml.Name{Local: "jobstatus"}, JobName: name}
	}
	return &report{XMLName: xml.Name{Local: "transstatus"}, TransName: name, Paused: flag(false)}
}

// addLog stores lines as gzip in base64. It does so even if there are none, because clients always unpack the text.
func (r *report) addLog(from int, lines []supervise.Line) {
	var text strings.Builder
	encoder := base64.NewEncoder(base64.StdEncoding, &text)
	packer := gzip.NewWriter(encoder)
	r.FirstLine = from
	r.LastLine = from
	for _, line := range lines {
		fmt.Fprint(packer, kettlelog.Format(line.Time, line.Level, line.Subject, line.Message))
		r.LastLine = line.Number
	}
	_ = packer.Close() // writing to a Builder cannot fail
	_ = encoder.Close()
	r.Log = "<![CDATA[" + text.String() + "]]>"
}

type stepReport struct {
	Name     string `xml:"stepname"`
	Copy     int    `xml:"copy"`
	Read     int64  `xml:"linesRead"`
	Written  int64  `xml:"linesWritten"`
	Input    int64  `xml:"linesInput"`
	Output   int64  `xml:"linesOutput"`
	Updated  int64  `xml:"linesUpdated"`
	Rejected int64  `xml:"linesRejected"`
	Errors   int64  `xml:"errors"`
	Status   string `xml:"statusDescription"`
}

type outcome struct {
	counts
	Errors     int    `xml:"nr_errors"`
	OK         string `xml:"result"`
	ExitStatus int    `xml:"exit_status"`
	Stopped    string `xml:"is_stopped"`
}

// counts holds, as Kettle's do, the highest of any step.
type counts struct {
	Input    int64 `xml:"lines_input"`
	Output   int64 `xml:"lines_output"`
	Read     int64 `xml:"lines_read"`
	Written  int64 `xml:"lines_written"`
	Updated  int64 `xml:"lines_updated"`
	Rejected int64 `xml:"lines_rejected"`
}

func (c *counts) include(s engine.Stats) {
	*c = counts{
		max(c.Input, s.Input), max(c.Output, s.Output), max(c.Read, s.Read),
		max(c.Written, s.Written), max(c.Updated, s.Updated), max(c.Rejected, s.Rejected),
	}
}

func flag(on bool) string {
	if on {
		return "Y"
	}
	return "N"
}

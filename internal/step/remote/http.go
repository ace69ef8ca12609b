// Package remote holds the steps that call a server for each row.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/value"
	"gooseneck/internal/engine"
	"gooseneck/internal/kit/child"
	"gooseneck/internal/kit/network"
	"gooseneck/internal/kit/preview"
	"gooseneck/internal/kit/rowwise"
)

func init() {
	engine.Register(engine.Spec{
		Type: "http", Title: "HTTP request", Category: "Network", Rejects: true, Writes: true,
		Doc: "Calls a URL for each row, in order, and adds the answer. A preview makes only GET, HEAD and OPTIONS calls, " +
			"and gives nulls for the others. See [network.md](network.md).",
		Example: `
- csv_input: customers.csv
- http:
    url: https://api.example.com/v1/customers
    query: [{name: email, field: email}]
    headers: [{name: Authorization, value: 'Bearer ${env:API_TOKEN}'}]
    result_field: answer`,
		New: func() engine.Step { return new(call) },
	})
}

type call struct {
	URL           string      `setting:"short" role:"url" doc:"The address. A variable that is a value in its query is encoded."`
	URLField      string      `role:"field" doc:"In place of url: the field that holds the address."`
	Method        string      `default:"GET" doc:"The method, such as POST, PUT or DELETE."`
	MethodField   string      `role:"field" setting:"advanced" doc:"In place of method: the field that holds it."`
	Query         []parameter `doc:"Parameters to add to the address. They are encoded."`
	Matrix        []parameter `setting:"advanced" doc:"Parameters to add to its path, as ;name=value."`
	Headers       []parameter `doc:"Headers to send. A value with a line break rejects the row."`
	Form          []parameter `doc:"Parameters to send as a form, in the body."`
	BodyField     string      `role:"field" doc:"The field to send as the body. GET, HEAD and OPTIONS send none."`
	BodyIsFile    bool        `setting:"advanced" doc:"Sends the file that body_field names."`
	ContentType   string      `default:"application/json" doc:"The type of that body. It is sent in the charset that this names, or else as UTF-8."`
	ResultField   string      `default:"result" doc:"The name of the field for the answer's body."`
	StatusField   string      `doc:"Adds a field for its status."`
	TimeField     string      `setting:"advanced" doc:"Adds a field for the milliseconds until the answer began to arrive."`
	HeadersField  string      `setting:"advanced" doc:"Adds a field for its headers, as a JSON object."`
	HeadersAsSent bool        `setting:"advanced" doc:"In headers_field, gives each header only under its name as the server wrote it, and not under the standard spelling too."`
	Reject        rejected    `default:"failures" doc:"Which answers reject their row: any but 2xx, only 401, or none."`
	Encoding      string      `setting:"advanced" doc:"The encoding of an answer that names none. The default is UTF-8."`
	MaxSize       files.Size  `default:"64MiB" setting:"advanced" doc:"The largest answer allowed, after decompression."`
	ErrorCode     string      `default:"HTTP001" setting:"advanced" doc:"The code that rejected rows carry."`
	network.HTTPClient

	rowwise.Loop
	bodyIsBinary bool
}

type parameter struct {
	Name  string `setting:"required" doc:"Its name."`
	Field string `role:"field" doc:"The field that holds its value. Null is sent as empty."`
	Value string `doc:"In place of field: a value for every row."`
}

type rejected string

func (rejected) Choices() []string { return []string{"failures", "unauthorised", "none"} }

func (s *call) Bind(env *engine.Env, in value.Fields) (value.Fields, error) {
	if s.URL == "" && s.URLField == "" {
		return nil, errors.New("give url or url_field")
	}
	if s.Form != nil && s.BodyField != "" {
		return nil, errors.New("give either form or body_field")
	}
	needed := []string{s.URLField, s.MethodField, s.BodyField}
	for _, p := range slices.Concat(s.Query, s.Matrix, s.Headers, s.Form) {
		needed = append(needed, p.Field)
	}
	s.bodyIsBinary = s.BodyField != "" && in.Index(s.BodyField) >= 0 && in[in.Index(s.BodyField)].Type == value.Binary
	out := s.Start(env, in, s.ErrorCode, preview.PassRow(s.visit),
		value.NewField(s.ResultField, value.String), value.NewField(s.StatusField, value.Integer),
		value.NewField(s.TimeField, value.Integer), value.NewField(s.HeadersField, value.String))
	return out, in.Need(needed...)
}

func (s *call) Open(ctx context.Context, env *engine.Env) error {
	if s.HeadersField != "" {
		return s.InitKeepingCase(ctx, env)
	}
	return s.Init(ctx, env)
}

// Traits implements engine.Describer.
func (s *call) Traits(*engine.Env) engine.Traits {
	return engine.Traits{SafeToRepeat: s.MethodField == "" && network.IsSafe(strings.ToUpper(s.Method))}
}

// fieldOr returns a field's value if one is named, and otherwise the setting that holds for every row.
func fieldOr(row child.Row, field, fixed string) string {
	if field != "" {
		return row.Get(field)
	}
	return fixed
}

func pairs(row child.Row, parameters []parameter) (all []network.Pair) {
	for _, p := range parameters {
		all = append(all, network.Pair{Name: p.Name, Value: fieldOr(row, p.Field, p.Value)})
	}
	return all
}

func (s *call) visit(ctx context.Context, row child.Row, give rowwise.Give) error {
	request := &network.Request{
		Method: strings.ToUpper(strings.TrimSpace(fieldOr(row, s.MethodField, s.Method))),
		URL:    fieldOr(row, s.URLField, s.URL), ContentType: s.ContentType,
		Headers: pairs(row, s.Headers), Query: pairs(row, s.Query), Matrix: pairs(row, s.Matrix),
	}
	switch {
	case request.Method == "":
		return errors.New("the method is empty")
	case network.IsSafe(request.Method):
	case s.Form != nil:
		request.Body = strings.NewReader(network.Encode(pairs(row, s.Form), "&"))
		request.ContentType = "application/x-www-form-urlencoded"
	case s.BodyIsFile:
		request.BodyFile = new(row.Get(s.BodyField))
	case s.BodyField != "":
		body, err := s.encode(row.Get(s.BodyField), request)
		if err != nil {
			return err
		}
		request.Body = strings.NewReader(body)
	}
	start := time.Now()
	response, err := s.Call(ctx, request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	waited := time.Since(start)
	if s.Reject == "failures" || s.Reject == "unauthorised" && response.StatusCode == http.StatusUnauthorized {
		if err := network.StatusError(response); err != nil {
			return err
		}
	}
	var headers string
	if s.HeadersField != "" {
		headers = s.headersAsJSON(response.Header)
	}
	text, err := s.read(response)
	if err != nil {
		return fmt.Errorf("the answer of %s: %w", network.RedactURL(response.Request.URL), err)
	}
	return give(text, int64(response.StatusCode), waited.Milliseconds(), headers)
}

func charset(contentType string) string {
	_, parameters, _ := mime.ParseMediaType(contentType) // a malformed type names none
	return parameters["charset"]
}

func (s *call) encode(body string, request *network.Request) (string, error) {
	name := charset(request.ContentType)
	for _, header := range request.Headers {
		if strings.EqualFold(header.Name, "Content-Type") {
			name = cmp.Or(charset(header.Value), name)
		}
	}
	encoding, err := files.Encoding(name)
	if err != nil || s.bodyIsBinary {
		return body, err
	}
	body, err = encoding.NewEncoder().String(body)
	if err != nil {
		return "", fmt.Errorf("the body cannot be written as %s: %w", name, err)
	}
	return body, nil
}

func (s *call) read(response *http.Response) (string, error) {
	data, err := io.ReadAll(io.LimitReader(response.Body, int64(s.MaxSize)+1))
	switch {
	case err != nil:
		return "", err
	case int64(len(data)) > int64(s.MaxSize):
		return "", fmt.Errorf("it is larger than %s; raise max_size, or save it with the http entry", s.MaxSize)
	case s.ResultField == "":
		return "", nil
	}
	name := cmp.Or(charset(response.Header.Get("Content-Type")), s.Encoding, "UTF-8")
	encoding, err := files.Encoding(name)
	if err != nil {
		return "", err
	}
	data, err = io.ReadAll(files.Decode(bytes.NewReader(data), encoding))
	if err == nil && !utf8.Valid(data) {
		err = fmt.Errorf("it is not valid %s; name its encoding", name)
	}
	return string(data), err
}

// headersAsJSON gives a list only for a header that came more than once.
func (s *call) headersAsJSON(headers http.Header) string {
	object := map[string]any{}
	asWritten := s.HeaderCase()
	for name, values := range headers {
		var member any = values
		if len(values) == 1 {
			member = values[0]
		}
		object[cmp.Or(asWritten[name], name)] = member
		if !s.HeadersAsSent {
			object[name] = member
		}
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(object) // texts always encode
	return strings.TrimSpace(text.String())
}

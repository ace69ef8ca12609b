package remote

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"gooseneck/internal/base/lazy"
	"gooseneck/internal/base/value"
	"gooseneck/internal/format/jsondoc"
)

// paging is the settings that lead from one page of an answer to the next.
type paging struct {
	By        pagingKind `setting:"required,short" doc:"What leads to the next page: a link, a token, the offset of its first item, or its number."`
	Next      string     `doc:"The JSON path of the link or token in an answer. The default for a link is the Link header."`
	Header    string     `doc:"In place of next: the header that holds the link or token."`
	Parameter string     `doc:"The parameter that is to carry the token, offset or number. The default is offset or page for those."`
	InBody    bool       `setting:"advanced" doc:"Sends it in the form or the JSON body, and not in the query. Dots lead into objects."`
	Items     string     `doc:"The JSON path of a page's list. Paging by offset or number ends at an empty one. The default is the whole answer."`
	More      string     `doc:"The JSON path of a value that is false on the last page."`
	Start     *int64     `setting:"advanced" doc:"The first offset or number. The default is 0 for an offset, and 1 for a number."`
	MaxPages  int        `default:"100000" setting:"advanced" doc:"A row that has more pages fails."`

	next, items, more *jsondoc.Path
}

type pagingKind string

const (
	byLink   pagingKind = "link"
	byToken  pagingKind = "token"
	byOffset pagingKind = "offset"
	byPage   pagingKind = "page"
)

func (pagingKind) Choices() []string { return []string{"link", "token", "offset", "page"} }

// isCounted reports whether we work out the next page's place, rather than read it from the answer.
func (p *paging) isCounted() bool { return p.By == byOffset || p.By == byPage }

func (p *paging) bind() error {
	if p.isCounted() {
		p.Parameter = cmp.Or(p.Parameter, string(p.By))
		p.Items = cmp.Or(p.Items, "$")
	}
	switch {
	case p.Next != "" && p.Header != "":
		return errors.New("paging: give either next or header")
	case p.isCounted() && p.Next+p.Header != "":
		return fmt.Errorf("paging by %s takes neither next nor header; use by: token for a value that the server gives", p.By)
	case !p.isCounted() && p.Start != nil:
		return fmt.Errorf("paging by %s takes no start", p.By)
	case p.By == byLink && (p.Parameter != "" || p.InBody):
		return errors.New("paging by link takes no parameter; use by: token for a value that is to be sent back")
	case p.By == byToken && (p.Parameter == "" || p.Next+p.Header == ""):
		return errors.New("paging by token needs next or header, which say where the token is, and parameter, which sends it back")
	}
	var errs [3]error
	p.next, errs[0] = compilePath("next", p.Next)
	p.items, errs[1] = compilePath("items", p.Items)
	p.more, errs[2] = compilePath("more", p.More)
	return cmp.Or(errs[:]...)
}

func compilePath(setting, text string) (*jsondoc.Path, error) {
	if text == "" {
		return nil, nil
	}
	path, err := jsondoc.Compile(text)
	if err != nil {
		return nil, fmt.Errorf("paging.%s: %w", setting, err)
	}
	return path, nil
}

// pager follows the pages of one row.
type pager struct {
	*paging
	number   int    // of the page being read, from 1
	position int64  // its offset or number as the server counts
	cursor   string // its link, token or position; empty for a first page that needs none
	seen     map[[sha256.Size]byte]bool

	isTextToken  bool // the cursor was a JSON string
	mayBePastEnd bool // we have counted our way to the page, and the server has not said that it exists

	page   jsondoc.Document
	finder jsondoc.Finder
}

func newPager(settings *paging) *pager {
	p := &pager{paging: settings, number: 1, seen: map[[sha256.Size]byte]bool{}}
	switch {
	case p.Start != nil:
		p.position = *p.Start
	case p.By == byPage:
		p.position = 1
	}
	if p.isCounted() {
		p.cursor = strconv.FormatInt(p.position, 10)
	}
	return p
}

// pageItems is what a page holds. It is zero if the settings do not say where its list is.
type pageItems struct {
	isEmpty bool
	count   int
	text    string
}

// advance reads a page, and moves on to the next. An empty page need not be passed on.
func (p *pager) advance(ctx context.Context, header http.Header, body string) (isEmpty, hasNext bool, err error) {
	isJSON := true
	if p.next != nil || p.items != nil || p.more != nil || p.number == 1 {
		err := p.page.Parse(cmp.Or(strings.TrimSpace(body), "[]")) // some servers end with 204 and no body
		isJSON = err == nil
		if !isJSON && p.Next+p.Items+p.More != "" {
			return false, false, fmt.Errorf("the answer is not JSON: %w", err)
		}
	}
	if err := p.reportedFailure(body); err != nil {
		return false, false, err
	}
	items, err := p.readItems(ctx)
	if err != nil {
		return false, false, err
	}
	next, err := p.readNext(ctx, header, items)
	if err != nil {
		return false, false, err
	}
	isLast, err := p.saysLast(ctx)
	if err != nil {
		return false, false, err
	}
	if next == "" && !isLast && !items.isEmpty {
		return false, false, p.checkEnd(ctx, header, isJSON)
	}
	// Some servers mark the end by giving the same token again, with no items.
	isLast = isLast || next == "" || next == p.cursor && items.isEmpty
	if err := p.checkProgress(next, items, isLast); err != nil {
		return false, false, err
	}
	p.mayBePastEnd = p.isCounted() && !p.promisesMore(ctx, header)
	p.cursor = next
	p.number++
	return items.isEmpty, !isLast, nil
}

// reportedFailure returns an error for a page that has no list and tells of a failure. GraphQL and many other APIs send that
// with the status 200, and it would pass for the last page.
func (p *pager) reportedFailure(body string) error {
	const longestReport = 64 << 10 // a longer page is not worth parsing again
	var page jsondoc.Document
	if len(body) > longestReport || page.Parse(body) != nil || !page.IsObject(jsondoc.Root) {
		return nil //nolint:nilerr // only a JSON object can be such a report
	}
	hasFailed := false
	for path, n := range page.OutsideArrays() {
		name := strings.ToLower(strings.TrimPrefix(path, "$."))
		first, _, _ := strings.Cut(name, ".")
		switch {
		case name == "error", name == "errors":
			hasFailed = hasFailed || !slices.Contains([]string{"null", "false", "0", "", "[]", "{}"}, page.Text(n, jsondoc.Plain))
		case name == "ok", name == "success":
			hasFailed = hasFailed || page.Text(n, jsondoc.Plain) == "false"
		case page.IsArray(n) && first != "error" && first != "errors":
			return nil
		}
	}
	if !hasFailed {
		return nil
	}
	return fmt.Errorf("the answer reports a failure: %s", value.Quote(page.Text(jsondoc.Root, jsondoc.Plain)))
}

// find returns the last value that a path selects, which is the one to go on from if it selects one in each item.
func (p *pager) find(ctx context.Context, path *jsondoc.Path) (jsondoc.Node, error) {
	found, err := p.finder.Find(ctx, nil, &p.page, jsondoc.Root, path)
	if len(found) == 0 {
		return jsondoc.Missing, err
	}
	return found[len(found)-1], err
}

func (p *pager) readItems(ctx context.Context) (pageItems, error) {
	if p.items == nil {
		return pageItems{}, nil
	}
	found, err := p.finder.Find(ctx, nil, &p.page, jsondoc.Root, p.items)
	if err != nil {
		return pageItems{}, err
	}
	if p.items.IsSingle() && len(found) == 1 {
		list := found[0]
		if !p.page.IsArray(list) && !p.page.IsNull(list) {
			return pageItems{}, fmt.Errorf("%s is not a list; name the list of a page's items in paging.items%s", p.Items, p.hint(p.isList))
		}
		found = p.page.Children(nil, list)
	} else if hint := p.hint(p.isList); len(found) == 0 && p.number == 1 && hint != "" && !p.hasEmptyList() {
		return pageItems{}, fmt.Errorf("paging.items, %s, selects nothing%s", p.Items, hint)
	}
	var text strings.Builder
	for _, item := range found {
		text.WriteString(p.page.Text(item, jsondoc.Plain) + "\n")
	}
	return pageItems{isEmpty: len(found) == 0, count: len(found), text: text.String()}, nil
}

// readNext returns the cursor of the next page, or "" if there is none.
func (p *pager) readNext(ctx context.Context, header http.Header, items pageItems) (string, error) {
	switch {
	case p.isCounted() && items.isEmpty:
		return "", nil
	case p.By == byOffset:
		p.position += int64(items.count)
	case p.By == byPage:
		p.position++
	case p.Header != "" && !strings.EqualFold(p.Header, "Link"):
		return strings.TrimSpace(header.Get(p.Header)), nil
	case p.next == nil:
		return nextLink(header), nil
	default:
		return p.readCursor(ctx)
	}
	return strconv.FormatInt(p.position, 10), nil
}

func (p *pager) readCursor(ctx context.Context) (string, error) {
	found, err := p.find(ctx, p.next)
	if err != nil || p.page.IsNull(found) {
		return "", err
	}
	text := p.page.Text(found, jsondoc.Plain)
	p.isTextToken = p.page.IsString(found)
	switch {
	case p.isTextToken:
		return text, nil
	case text == "false":
		return "", nil
	case p.InBody || p.By == byToken && p.page.IsNumber(found):
		return text, nil
	}
	return "", fmt.Errorf("paging.next, %s, selects something other than text; name the %s itself", p.Next, p.By)
}

func (p *pager) saysLast(ctx context.Context) (bool, error) {
	if p.more == nil {
		return false, nil
	}
	found, err := p.find(ctx, p.more)
	if err != nil || p.page.IsNull(found) {
		return false, err
	}
	return slices.Contains([]string{"false", "0"}, p.page.Text(found, jsondoc.Plain)), nil
}

// promisesMore reports whether a page that does not say that it is the last says that another follows.
func (p *pager) promisesMore(ctx context.Context, header http.Header) bool {
	if p.more != nil {
		if found, err := p.find(ctx, p.more); err != nil || !p.page.IsNull(found) {
			return true
		}
	}
	return nextLink(header) != "" || p.hint(p.isCursor) != ""
}

// checkEnd returns an error if a page that leads nowhere shows signs of being followed by others. A mistyped setting would
// otherwise pass for a short answer.
func (p *pager) checkEnd(ctx context.Context, header http.Header, isJSON bool) error {
	where := "the Link header"
	if p.next != nil {
		where = "paging.next, " + p.Next + ","
	} else if p.Header != "" {
		where = "the header " + p.Header
	}
	if p.more != nil {
		if more, err := p.find(ctx, p.more); err != nil || !p.page.IsNull(more) {
			return cmp.Or(err, fmt.Errorf("%s says that there is more, but %s gives no %s", p.More, where, p.By))
		}
	}
	if p.number > 1 {
		return nil
	}
	if p.next != nil {
		if found, err := p.find(ctx, p.next); err != nil || found != jsondoc.Missing {
			return err // it is there, and says that this is the only page
		}
	}
	if nextLink(header) != "" {
		return fmt.Errorf("%s gives no %s, but the Link header leads to a next page; to follow it, write paging: link", where, p.By)
	}
	for name := range header {
		if pointsOnward().MatchString(name) && header.Get(name) != "" {
			return fmt.Errorf("%s gives no %s, but the answer has the header %s; name it in paging.header", where, p.By, name)
		}
	}
	if !isJSON {
		return nil
	}
	if hint := p.hint(p.isCursor); hint != "" {
		return fmt.Errorf("%s gives no %s%s", where, p.By, hint)
	}
	return nil
}

// checkProgress returns an error if the server gives a page again, as it does if it ignores our parameter.
func (p *pager) checkProgress(next string, items pageItems, isLast bool) error {
	if p.isCounted() {
		next = ""
	}
	digest := sha256.Sum256([]byte(next + "\n" + items.text))
	switch {
	case isLast && items.text == "":
		return nil
	case p.seen[digest] && p.By == byLink:
		return errors.New("the links lead back to an earlier page")
	case p.seen[digest]:
		return fmt.Errorf("it repeats an earlier page; check that the server knows the parameter %q", p.Parameter)
	case !isLast && p.number >= p.MaxPages:
		return fmt.Errorf("there are more than %d pages; raise paging.max_pages", p.MaxPages)
	}
	p.seen[digest] = true
	return nil
}

// pointsOnward matches the usual names of what leads to a next page.
var pointsOnward = lazy.Regexp(`(?i)(^|[^a-z])(next([-_.]?(page|link|url|uri|token|cursor|offset|records|href))*|continuation.*)['\]]*$`)

func (p *pager) isCursor(path string, n jsondoc.Node) bool {
	return p.page.IsString(n) && p.page.Text(n, jsondoc.Plain) != "" && pointsOnward().MatchString(path)
}

func (p *pager) isList(_ string, n jsondoc.Node) bool {
	return p.page.IsArray(n) && len(p.page.Children(nil, n)) > 0
}

// hasEmptyList reports whether the items may be absent only because there are none.
func (p *pager) hasEmptyList() bool {
	return !p.items.IsSingle() && p.hint(func(_ string, n jsondoc.Node) bool { return p.page.IsArray(n) && !p.isList("", n) }) != ""
}

// hint names the first value outside the page's lists that matches, as the end of a message. It is empty if none does.
func (p *pager) hint(matches func(path string, n jsondoc.Node) bool) string {
	for path, n := range p.page.OutsideArrays() {
		if matches(path, n) {
			return ", but the answer has " + path
		}
	}
	return ""
}

// These read RFC 8288's header: a target in angle brackets, and then its parameters, whose values may be quoted.
var (
	linkValue     = lazy.Regexp(`<([^>]*)>((?:[^"<]|"(?:[^"\\]|\\.)*")*)`)
	linkParameter = lazy.Regexp(`;\s*([^\s=;,]+)\s*=\s*("(?:[^"\\]|\\.)*"|[^;,]*)`)
)

func nextLink(header http.Header) string {
	for _, link := range linkValue().FindAllStringSubmatch(strings.Join(header.Values("Link"), ","), -1) {
		for _, parameter := range linkParameter().FindAllStringSubmatch(strings.ToLower(link[2]), -1) {
			if parameter[1] == "rel" && slices.Contains(strings.Fields(strings.Trim(parameter[2], `"`)), "next") {
				return link[1]
			}
		}
	}
	return ""
}

// cursorAsJSON returns the cursor as the server gave it, or as a number if it is counted.
func (p *pager) cursorAsJSON() json.RawMessage {
	if p.isCounted() || p.next != nil && !p.isTextToken {
		return json.RawMessage(p.cursor)
	}
	return jsondoc.Plain.AppendString(nil, p.cursor)
}

// withMember returns a JSON object with one member set, at the end of a path of names.
func withMember(object json.RawMessage, names []string, member json.RawMessage) (json.RawMessage, error) {
	if len(names) == 0 {
		return member, nil
	}
	var members map[string]json.RawMessage
	if len(object) > 0 {
		if err := json.Unmarshal(object, &members); err != nil {
			return nil, errors.New("paging.in_body needs a form, or a body that is a JSON object")
		}
	}
	if members == nil {
		members = map[string]json.RawMessage{}
	}
	inner, err := withMember(members[names[0]], names[1:], member)
	if err != nil {
		return nil, err
	}
	members[names[0]] = inner
	return json.Marshal(members)
}

package network

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"gooseneck/internal/base/files"
	"gooseneck/internal/base/lazy"
)

func init() {
	connect := func(site files.Site) files.FS {
		return &serverFS{site: site, ranges: files.ToTheEnd, startsAtHome: true, login: ftpLoginOf}
	}
	files.Register("ftp", files.Scheme{Connect: connect})
	files.Register("ftps", files.Scheme{Connect: connect})
}

type ftpLogin struct{ settings FTP }

func ftpLoginOf(site files.Site) (login, error) {
	dialer, dialerErr := dialerFor(site)
	passive, passiveErr := SiteFlag(site, "passiveMode", true)
	caFile, caErr := site.PathOption("caFile")
	settings := FTP{
		Host: site.Host, Port: portOf(site, 0), Security: "none", User: cmp.Or(site.User, "anonymous"), Password: site.Password,
		Active: !passive, NameEncoding: site.Option("controlEncoding"), Dialer: dialer, Certificates: Certificates{caFile},
	}
	if settings.User == "anonymous" {
		settings.Password = cmp.Or(settings.Password, "anonymous")
	}
	switch mode := strings.ToLower(site.Option("ftpsMode")); {
	case site.Scheme == "ftp":
	case mode == "implicit":
		settings.Security = "tls"
	case mode == "explicit", mode == "":
		settings.Security = "starttls"
	default:
		return nil, fmt.Errorf("vfs.ftps.ftpsMode is %q; make it explicit or implicit", mode)
	}
	return ftpLogin{settings}, cmp.Or(dialerErr, passiveErr, caErr)
}

func (l ftpLogin) open(ctx context.Context, system files.System) (session, error) {
	conn, err := l.settings.Connect(ctx, system)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New(err.Error()) // a missing certificate must not pass for a missing file on the server
	} else if err != nil {
		return nil, err
	}
	conn.readOnly = false // the session may outlive a preview, whose System lets no change get this far
	err = conn.findWorkingFolder()
	return ftpSession{conn, conn.working}, err
}

type ftpSession struct {
	conn       *FTPConn
	homeFolder string
}

func (s ftpSession) home() string { return s.homeFolder }

// ftpTime is the layout of the times in FTP's commands, which are in UTC.
const ftpTime = "20060102150405"

func (s ftpSession) stat(name string) (files.Info, error) {
	info := files.Info{Base: path.Base(name)}
	if isFolder, err := s.conn.IsFolder(name); isFolder || err != nil {
		info.Type = fs.ModeDir
		return info, err
	}
	size, err := s.conn.command("SIZE " + name)
	if err != nil {
		return files.Info{}, asFileError(err)
	}
	info.Length, err = strconv.ParseInt(strings.TrimSpace(size), 10, 64)
	if err != nil {
		return files.Info{}, fmt.Errorf("the server gives %q as the size", size)
	}
	modified, err := s.conn.command("MDTM " + name)
	if isConnectionFailure(err) {
		return files.Info{}, err
	}
	info.Modified, _ = time.Parse(ftpTime, strings.TrimSpace(modified)) // not every server tells it
	return info, nil
}

var saysDenied = lazy.Regexp(`(?i)permission denied|access (is )?denied|not (allowed|permitted)`)

// asFileError tells a missing file from a forbidden one, for which FTP has the same code.
func asFileError(err error) error {
	switch {
	case refusal(err) != noSuchFile:
		return err
	case saysDenied().MatchString(err.Error()):
		return fs.ErrPermission
	}
	return files.ErrMissing
}

func (s ftpSession) list(folder string) ([]files.Info, error) {
	// A folder that LIST is given would be taken as a pattern.
	if _, err := s.conn.command("CWD " + folder); err != nil {
		return nil, asFileError(err)
	}
	s.conn.working = folder
	// Without -a most servers hide the names that start with a full stop. Others take it for the name of a file.
	lines, err := s.lines("LIST -a")
	if len(lines) == 0 && !isConnectionFailure(err) {
		lines, err = s.lines("LIST")
	}
	if _, err := s.conn.command("CWD " + s.homeFolder); err != nil { // some servers remove no folder that a session is in
		return nil, err
	}
	s.conn.working = s.homeFolder
	if err != nil && !isEmptyListing(err) {
		return nil, err
	}
	return parseListing(lines)
}

func (s ftpSession) lines(command string) (lines []string, _ error) {
	err := s.conn.transfer(command, func(data io.ReadWriter) error {
		scanner := bufio.NewScanner(data)
		for scanner.Scan() {
			lines = append(lines, s.conn.decode(scanner.Text()))
		}
		return scanner.Err()
	})
	return lines, err
}

// listingLine matches a line in the form of Unix's ls -l, or of Windows's dir. Each gives the type and the name.
var listingLine = sync.OnceValue(func() *regexp.Regexp {
	const (
		unixDate = `(?:\pL\S* +\d{1,2} +(?:\d{1,2}:\d\d(?::\d\d)?|\d{4})|\d{4}-\d\d-\d\d \d\d:\d\d)`
		unix     = `([-a-z])[-a-zA-Z]{9}\S* +\d+ +\S.*? \d+ ` + unixDate + ` (.+)`
		windows  = `\d+-\d+-\d+ +\d+:\d+(?:[AP]M)? +(?:<([A-Z]+)>|\d+) +(.+)`
	)
	return regexp.MustCompile(`^(?:` + unix + `|` + windows + `)$`)
})

func parseListing(lines []string) (listed []files.Info, _ error) {
	for _, line := range lines {
		if line == "" || strings.HasPrefix(line, "total ") {
			continue
		}
		parts := listingLine().FindStringSubmatch(line)
		if parts == nil {
			return nil, fmt.Errorf("the server's listing has a form that is not known: %q; ftp_get needs only the names", line)
		}
		info := files.Info{Base: parts[2] + parts[4]}
		switch parts[1] + parts[3] {
		case "-", "":
		case "d", "DIR":
			info.Type = fs.ModeDir
		case "l":
			info.Type = fs.ModeSymlink
			info.Base, _, _ = strings.Cut(info.Base, " -> ")
		default:
			info.Type = fs.ModeIrregular
		}
		listed = append(listed, info)
	}
	return listed, nil
}

func (s ftpSession) read(name string, offset, _ int64, to io.Writer) error {
	return s.conn.transferFrom(offset, "RETR "+name, func(data io.ReadWriter) error {
		_, err := io.Copy(to, data)
		return err
	})
}

// write ignores the permissions, which FTP does not have.
func (s ftpSession) write(name string, content io.Reader, _ fs.FileMode) error {
	return s.conn.Store(name, content)
}

func (s ftpSession) writeAt(name string, content io.Reader, offset int64) error {
	return s.conn.transferFrom(offset, "STOR "+name, func(data io.ReadWriter) error {
		_, err := io.Copy(data, content)
		return err
	})
}

func (s ftpSession) appendTo(name string, content io.Reader) error {
	return s.conn.transfer("APPE "+name, func(data io.ReadWriter) error {
		_, err := io.Copy(data, content)
		return err
	})
}

func (s ftpSession) rename(from, to string) error   { return s.conn.Rename(from, to) }
func (s ftpSession) remove(name string) error       { return s.conn.Remove(name) }
func (s ftpSession) makeFolder(name string) error   { return s.conn.change("MKD " + name) }
func (s ftpSession) removeFolder(name string) error { return s.conn.change("RMD " + name) }

func (s ftpSession) setModTime(name string, at time.Time) error {
	err := s.conn.change("MFMT " + at.UTC().Format(ftpTime) + " " + name)
	if refusal(err)/10 == 50 { // the command is unknown
		return errors.ErrUnsupported
	}
	return err
}

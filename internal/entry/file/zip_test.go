package file_test

import (
	"archive/zip"
	"bytes"
	"hash/crc32"
	"io"
	"os"
	"strings"
	"testing"

	"gooseneck/internal/testkit/steptest"
)

// archive packs names and texts in turn.
func archive(t *testing.T, namesAndTexts ...string) string {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for i := 0; i < len(namesAndTexts); i += 2 {
		member, err := w.Create(namesAndTexts[i])
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(member, namesAndTexts[i+1])
	}
	w.Close()
	return packed.String()
}

// understated is an archive whose member says that it has one byte.
func understated(t *testing.T) string {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	text := []byte("more than one byte")
	member, err := w.CreateRaw(&zip.FileHeader{Name: "a", CRC32: crc32.ChecksumIEEE(text), CompressedSize64: uint64(len(text)), UncompressedSize64: 1})
	if err != nil {
		t.Fatal(err)
	}
	_, _ = member.Write(text)
	w.Close()
	return packed.String()
}

// Even if a guard failed, each of these would land inside the test's own folder.
func TestBadArchivesWriteNothing(t *testing.T) {
	for failure, content := range map[string]string{
		`"../escaped" lies outside`: archive(t, "good", "1", "../escaped", "2"),
		"lies outside":              archive(t, `sub\..\..\escaped`, "2"),
		"escapes":                   archive(t, "good", "1", "link/escaped", "2"),
		"raise max_size":            archive(t, "a", strings.Repeat("0", 600), "b", strings.Repeat("0", 600)),
		"not a valid zip file":      understated(t),
	} {
		t.Run(failure, func(t *testing.T) {
			steptest.InFolder(t, "x.zip", content, "out/keep", "")
			if err := os.Symlink("..", "out/link"); err != nil {
				t.Fatal(err)
			}
			steptest.RunJob(t, `entries: [unzip: {from: x.zip, to: out, max_size: 1KiB, after: delete}]`).WantError(t, failure)
			steptest.WantTree(t, ".", "out/keep=", "x.zip="+content)
		})
	}
}

func TestTheDefaultLimitOnUnpacking(t *testing.T) {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	if _, err := w.CreateRaw(&zip.FileHeader{Name: "a", Method: zip.Deflate, UncompressedSize64: 1 << 30}); err != nil {
		t.Fatal(err)
	}
	w.Close()
	steptest.InFolder(t, "x.zip", packed.String())
	steptest.RunJob(t, `entries: [unzip: {from: x.zip, to: out}]`).WantError(t, "more than 100 MiB")
}

func TestUnzipNamesAndSizes(t *testing.T) {
	steptest.InFolder(t, "x.zip", archive(t, `dos\a.txt`, "a", "caf\x82", "b", "short", "1", "long", "123"), "out/short", "12", "out/long", "12")
	steptest.RunJob(t, `entries: [unzip: {from: x.zip, to: out, if_exists: larger}]`).WantSuccess(t)
	steptest.WantTree(t, "out", "café=b", "dos/a.txt=a", "long=123", "short=12")
}

func TestAFailedZipKeepsArchiveAndSources(t *testing.T) {
	old := archive(t, "b", "old")
	steptest.InFolder(t, "in/a", "1", "in/b", "2", "x.zip", old)
	steptest.RunJob(t, `entries: [zip: {from: in, to: x.zip, if_exists: append, after: delete}]`).WantError(t, "holds b already")
	steptest.WantTree(t, ".", "in/a=1", "in/b=2", "x.zip="+old)
}

func TestZipLeavesOutItselfAndKeepsDepth(t *testing.T) {
	steptest.InFolder(t, "in/a", "1", "in/tmp/b", "2", "in/x.zip", "", "deep/er/c", "3")
	steptest.RunJob(t, `
entries:
  - zip: {from: in, to: in/x.zip, if_exists: overwrite, subfolders: true, exclude: .*/in/tmp/.*, after: delete}
  - {name: more, zip: {from: deep/er/c, to: in/x.zip, if_exists: append, depth: 2}}
  - unzip: {from: in, to: out, after: delete}`).WantSuccess(t)
	steptest.WantTree(t, ".", "deep/er/c=3", "in/tmp/b=2", "out/a=1", "out/er/c=3")
}

package wheel

import (
	"context"
	"fmt"
	"html"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path"
	"regexp"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

var (
	anchor = regexp.MustCompile(`(?is)<a\s(?:[^>"']|"[^"]*"|'[^']*')*?\bhref\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))`)
	// tagFloor is the system's version in a wheel's name.
	tagFloor = regexp.MustCompile(`(-(?:manylinux|musllinux|macosx|android))(?:_\d+)+`)
)

// holds reports whether the index serves the wheel, and fails if it has another for that version and platform.
func (x *index) holds(ctx context.Context, project string, w built) (there bool, err error) {
	links, err := x.links(ctx, project)
	if err != nil {
		return false, err
	}
	for _, link := range links {
		name := path.Base(link.Path)
		if tagFloor.ReplaceAllString(name, "$1") != tagFloor.ReplaceAllString(w.Name, "$1") {
			continue
		}
		there = name == w.Name
		if there && link.Fragment != "sha256="+w.SHA256 {
			if there, err = x.sameContent(ctx, link, w); err != nil {
				return false, err
			}
		}
		if !there {
			return false, fault.Mark(
				fmt.Errorf(
					"%s is already published with other content, and is never replaced; give the release a new version in ggmlpack.yaml",
					name,
				),
				publish.ErrTaken,
			)
		}
	}
	return there, nil
}

// links returns the addresses of a project's files.
func (x *index) links(ctx context.Context, project string) (links []*url.URL, err error) {
	page := x.simple.JoinPath(project + "/")
	err = x.get(ctx, "read "+page.String(), page, false, func(resp *http.Response) error {
		text, err := io.ReadAll(io.LimitReader(resp.Body, 256<<20))
		links = nil
		for _, match := range anchor.FindAllStringSubmatch(string(text), -1) {
			if link, err := resp.Request.URL.Parse(html.UnescapeString(match[1] + match[2] + match[3])); err == nil {
				links = append(links, link)
			}
		}
		return err
	})
	// A private index sends those who ask for a project that it lacks to a public one, whose files are not ours.
	if status := transfer.Status(err); status == http.StatusNotFound || status/100 == 3 {
		return nil, nil
	}
	return links, err
}

// sameContent looks inside the published wheel, as the index may state no SHA-256, or another ggmlpack may have compressed it.
func (x *index) sameContent(ctx context.Context, link *url.URL, w built) (bool, error) {
	theirs := w.path + ".published"
	defer os.Remove(theirs)
	err := x.get(ctx, "compare with the published "+w.Name, link, true, func(resp *http.Response) error {
		return fsutil.Write(theirs, func(out io.Writer) error {
			_, err := io.Copy(out, io.LimitReader(resp.Body, 2*w.Size+1<<20))
			return err
		})
	})
	if err != nil {
		return false, err
	}
	want := pkgfile.Entries(w.path)
	return want != nil && maps.Equal(want, pkgfile.Entries(theirs)), nil
}

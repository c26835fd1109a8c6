// Package docs_test checks the links in the README and the manual.
package docs_test

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

func TestLinksResolve(t *testing.T) {
	t.Parallel()
	for _, problem := range linkProblems(t, os.DirFS("..")) {
		t.Error(problem)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	t.Parallel()
	repository := fstest.MapFS{
		"README.md":    {Data: []byte("[a](docs/a.md#the-x-flag) [b](docs/gone.md) [c](https://example.com) `[d](code.md)`\n")},
		"docs/a.md":    {Data: []byte("# The `x` flag\n\n[a](#the-x-flag) [b](#comment)\n\n```sh\n# comment\n```\n")},
		"docs/lost.md": {Data: []byte("[a](../README.md)\n")},
	}
	want := []string{
		"README.md links to docs/gone.md, which does not exist",
		"docs/a.md links to #comment, but that page has no such heading",
		"docs/lost.md is not linked from README.md",
	}
	diff := cmp.Diff(want, linkProblems(t, repository))
	if diff != "" {
		t.Errorf("problems (-want +got):\n%s", diff)
	}
}

// linkProblems returns the broken relative links, and the pages that the README does not list.
func linkProblems(t *testing.T, repository fs.FS) []string {
	t.Helper()
	pages := readPages(t, repository)
	listed := map[string]bool{"README.md": true}
	var problems []string
	for name, page := range pages {
		for _, link := range page.links {
			target := name
			if link.Path != "" {
				target = path.Join(path.Dir(name), link.Path)
			}
			if name == "README.md" {
				listed[target] = true
			}
			_, err := fs.Stat(repository, target)
			if err != nil {
				problems = append(problems, fmt.Sprintf("%s links to %s, which does not exist", name, link))
			} else if link.Fragment != "" && !slices.Contains(pages[target].anchors, link.Fragment) {
				problems = append(problems, fmt.Sprintf("%s links to %s, but that page has no such heading", name, link))
			}
		}
	}
	for name := range pages {
		if !listed[name] {
			problems = append(problems, name+" is not linked from README.md")
		}
	}
	slices.Sort(problems)
	return problems
}

// page has the relative links of a Markdown file, and the anchors of its headings.
type page struct {
	links   []*url.URL
	anchors []string
}

func readPages(t *testing.T, repository fs.FS) map[string]page {
	t.Helper()
	pages := map[string]page{"README.md": readPage(t, repository, "README.md")}
	err := fs.WalkDir(repository, "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			pages[name] = readPage(t, repository, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return pages
}

func readPage(t *testing.T, repository fs.FS, name string) page {
	t.Helper()
	source, err := fs.ReadFile(repository, name)
	if err != nil {
		t.Fatal(err)
	}
	markdown := goldmark.New(goldmark.WithParserOptions(parser.WithAutoHeadingID()))
	document := markdown.Parser().Parse(text.NewReader(source))

	var found page
	err = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			id, _ := node.AttributeString("id")
			found.anchors = append(found.anchors, fmt.Sprintf("%s", id))
		case *ast.Link:
			link, err := url.Parse(string(node.Destination))
			if err != nil {
				return ast.WalkStop, err
			}
			if !link.IsAbs() {
				found.links = append(found.links, link)
			}
		}
		return ast.WalkContinue, nil
	})
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return found
}

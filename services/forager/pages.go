package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
	"github.com/feedforager/forager/services/forager/terminal"
)

type pageCommand struct {
	URL string `arg:"" help:"The page's URL, the one that it redirects to, or its id."`
	clientFlags
}

func (c *pageCommand) Run(ctx context.Context, out *terminal.Printer) error {
	found, err := c.client().GetPage(ctx, &foragerv1.GetPageRequest{Url: c.URL, App: c.App})
	switch {
	case err != nil:
		return err
	case c.JSON:
		return out.JSON(found)
	case found.State == foragerv1.Feed_pending:
		out.Line("%s is pending: it has not been read yet.", found.Url)
	case found.Reason != nil:
		out.Line("%s cannot be read: %s", found.Url, found.GetReason())
	}
	if found.Page != nil {
		printPage(out, found.Page)
	}
	return nil
}

func printPage(out *terminal.Printer, page *foragerv1.Page) {
	out.Line("%s", cmp.Or(page.Title, "(no title)"))
	printPageFields(out, page)
	for line := range strings.Lines("\n" + page.Text) {
		out.Wrapped("", strings.TrimSuffix(line, "\n"))
	}
}

func printPageFields(out *terminal.Printer, page *foragerv1.Page) {
	search := ""
	if page.Noindex {
		search = "left out, as the page asks (noindex)"
	}
	for _, field := range [][2]string{
		{"URL:", page.Url}, {"Canonical:", page.CanonicalUrl}, {"Language:", page.Language}, {"About:", page.Description},
		{"Image:", page.ImageUrl}, {"Keywords:", strings.Join(page.Keywords, ", ")}, {"Search:", search},
	} {
		if field[1] != "" {
			out.Wrapped(fmt.Sprintf("  %-10s ", field[0]), field[1])
		}
	}
}

type tagCommand struct {
	Sites  []string `arg:"" optional:"" name:"site" help:"Domains to add. Each covers its subdomains."`
	Remove bool     `help:"Take the sites off the list."`
	clientFlags
}

// Validate is called by kong.
func (c *tagCommand) Validate() error {
	if c.Remove && len(c.Sites) == 0 {
		return errors.New("name the sites to --remove")
	}
	return nil
}

func (c *tagCommand) Run(ctx context.Context, out *terminal.Printer) error {
	request := &foragerv1.UpdateTagRequest{App: c.App, AddSites: c.Sites}
	if c.Remove {
		request.AddSites, request.RemoveSites = nil, c.Sites
	}
	updated, err := c.client().UpdateTag(ctx, request)
	switch tag := updated.GetTag(); {
	case err != nil:
		return err
	case c.JSON:
		return out.JSON(tag)
	case len(tag.Sites) == 0:
		out.Line("The tag of the app %s counts on no site. List one with `forager tag example.org`.", tag.App)
	default:
		out.Line("Put this line in each page of %s:", strings.Join(tag.Sites, ", "))
		out.Line("%s", tag.Snippet)
	}
	return nil
}

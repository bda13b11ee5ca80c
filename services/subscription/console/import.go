package console

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/feedforager/forager/pkg/feedlist"
	"github.com/feedforager/forager/pkg/feedurl"
	foragerv1 "github.com/feedforager/forager/proto/forager/v1"
)

const (
	// importBatch keeps a call short, since other subscriptions wait while it is stored.
	importBatch = 2000
	// mostImported keeps the answer within what browsers and proxies wait for.
	mostImported = 100_000
	mostUnused   = 200
)

type importPage struct {
	frame
	// Result is set once a list has been read, even if storing it stopped halfway.
	Result *importResult
}

type importResult struct {
	Added, Existing, Unused uint32
	// Lines are the first of those that were not used.
	Lines []feedlist.Problem
}

func (c *Console) showImport(w http.ResponseWriter, r *http.Request) {
	c.render(w, "import", &importPage{frame: c.formFrame(r, "Import")})
}

func (c *Console) importList(w http.ResponseWriter, r *http.Request) {
	page, form := &importPage{frame: c.formFrame(r, "Import")}, fields{Values: r.PostForm}
	shared := options(&form)
	items, unused, err := readList(r)
	if err = cmp.Or(form.err, err); err == nil {
		page.Result = &importResult{Lines: unused}
		err = c.importItems(r.Context(), items, shared, page.Result)
		lines := page.Result.Lines
		slices.SortStableFunc(lines, func(a, b feedlist.Problem) int { return cmp.Compare(a.Line, b.Line) })
		page.Result.Unused, page.Result.Lines = uint32(len(lines)), lines[:min(len(lines), mostUnused)]
	}
	page.Problem = c.problem(r.Context(), err)
	c.render(w, "import", page)
}

func readList(r *http.Request) ([]feedlist.Item, []feedlist.Problem, error) {
	pasted := r.PostFormValue("list")
	list := io.Reader(strings.NewReader(pasted))
	file, _, err := r.FormFile("file")
	if hasFile := err == nil; hasFile == (strings.TrimSpace(pasted) != "") {
		return nil, nil, invalid("either choose a file or paste a list")
	} else if hasFile {
		defer file.Close()
		list = file
	}
	items, unused, err := feedlist.Read(list)
	if err != nil {
		return nil, nil, invalid("the list could not be read: %w", err)
	}
	if len(items) > mostImported {
		return nil, nil, invalid("the console imports at most %s at once; `forager import` takes larger lists", plural(mostImported, "URL"))
	}
	return items, unused, nil
}

func (c *Console) importItems(ctx context.Context, items []feedlist.Item, shared *foragerv1.SubscribeRequest, result *importResult) error {
	for batch := range slices.Chunk(items, importBatch) {
		request := &foragerv1.ImportRequest{}
		for _, item := range batch {
			subscription := proto.CloneOf(shared)
			subscription.Url = item.URL
			request.Subscriptions = append(request.Subscriptions, subscription)
		}
		response, err := c.API.Import(ctx, request)
		if err != nil {
			return err
		}
		result.Added += response.Added
		result.Existing += response.Existing
		for _, rejection := range response.Rejections {
			item := batch[rejection.Index]
			result.Lines = append(result.Lines, feedlist.Problem{Line: item.Line, Text: feedurl.Redact(item.URL), Reason: rejection.Reason})
		}
	}
	return nil
}

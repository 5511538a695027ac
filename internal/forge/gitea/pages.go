package gitea

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	sdk "code.gitea.io/sdk/gitea"
)

// pageSize is Gitea's default maximum. An instance may allow fewer, so no loop relies on it.
const pageSize = 50

// maxRestarts bounds how often a list that keeps shrinking is read again.
const maxRestarts = 3

// allPages reads a list to its end: by X-Total-Count where it is given, else until a page is empty.
// It starts again if the count falls meanwhile, since a deletion moves an item to a page that has been read.
func allPages[T any](page func(sdk.ListOptions) ([]T, *sdk.Response, error)) ([]T, error) {
	var all []T
	lastTotal, restarts := 0, 0
	for n := 1; ; n++ {
		items, resp, err := page(sdk.ListOptions{Page: n, PageSize: pageSize})
		if err != nil {
			return nil, err
		}
		total, err := strconv.Atoi(resp.Header.Get("X-Total-Count"))
		counted := err == nil
		if counted && 0 < total && total < lastTotal && restarts < maxRestarts {
			all, n, lastTotal = nil, 0, 0
			restarts++
			continue
		}
		all = append(all, items...)
		lastTotal = total
		if len(items) == 0 || counted && len(all) >= total {
			return all, nil
		}
	}
}

// listAll is allPages for a path below /api/v1 that the SDK lacks, or does not page.
func listAll[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	return listIn(ctx, c, path, func(page []T) []T { return page })
}

// listIn is listAll for a reply that holds its list in an object.
func listIn[Page, T any](ctx context.Context, c *Client, path string, items func(Page) []T) ([]T, error) {
	return allPages(func(at sdk.ListOptions) ([]T, *sdk.Response, error) {
		var page Page
		header, err := c.call(ctx, http.MethodGet, paged(path, at.Page), nil, &page)
		return items(page), &sdk.Response{Response: &http.Response{Header: header}}, err
	})
}

func paged(path string, page int) string {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	return fmt.Sprintf("%s%spage=%d&limit=%d", path, separator, page, pageSize)
}

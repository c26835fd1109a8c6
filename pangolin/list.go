package pangolin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
)

const (
	// pageSize is large because a request costs the server far more than a
	// row, and because rows cannot slip between the pages of a one-page list.
	pageSize     = 10000
	listAttempts = 3
)

// ErrTooOld is returned for a server that is too old to work with.
var ErrTooOld = errors.New("this Pangolin is version 1.15 or older; upgrade it to 1.18 or later")

// listing describes a paged list. The API has two dialects of paging, and
// answers the wrong one with an error or with the wrong rows.
type listing struct {
	action, path, field string
	byOffset            bool
}

type row interface{ id() any }

// list returns all rows. It reads again when they do not add up to the total,
// because callers take a missing row to mean a missing object.
func list[T row](ctx context.Context, c *Client, l listing) ([]T, error) {
	for attempt := 0; ; attempt++ {
		rows, total, err := listOnce[T](ctx, c, l)
		if err != nil || len(rows) == total {
			return rows, err
		}
		if attempt == listAttempts-1 {
			return nil, fmt.Errorf("listing %s: got %d of %d rows, %d times in a row; something keeps changing them or cuts the reply short, so try again",
				l.field, len(rows), total, listAttempts)
		}
		if err := c.Wait(ctx, attempt, nil); err != nil {
			return nil, err
		}
	}
}

func listOnce[T row](ctx context.Context, c *Client, l listing) (rows []T, total int, err error) {
	seen := map[any]bool{}
	for page, size := 1, pageSize; ; page++ {
		query := fmt.Sprintf("?page=%d&pageSize=%d", page, size)
		if l.byOffset {
			query = fmt.Sprintf("?limit=%d&offset=%d", size, (page-1)*size)
		}
		got, reported, err := listPage[T](ctx, c, l, query)
		if err != nil {
			return nil, 0, err
		}
		if page > 1 && reported != total {
			return nil, max(total, reported), nil // rows have shifted
		}
		total = reported
		before := len(rows)
		for _, r := range got {
			if !seen[r.id()] {
				seen[r.id()] = true
				rows = append(rows, r)
			}
		}
		if len(rows) >= total || len(rows) == before {
			return rows, total, nil
		}
		if page == 1 {
			size = len(got) // the server may allow less than we asked for
		}
	}
}

func listPage[T row](ctx context.Context, c *Client, l listing, query string) (rows []T, total int, err error) {
	var data map[string]json.RawMessage
	if err := c.do(ctx, call{action: l.action, method: http.MethodGet, path: l.path + query}, &data); err != nil {
		return nil, 0, err
	}
	var pagination struct {
		Total json.Number `json:"total"` // a string on some PostgreSQL servers
		Limit *int        `json:"limit"`
	}
	err = errors.Join(json.Unmarshal(data["pagination"], &pagination), json.Unmarshal(data[l.field], &rows))
	if pagination.Limit != nil && l.field == "resources" {
		return nil, 0, ErrTooOld
	}
	count, countErr := pagination.Total.Int64()
	var blank T
	if err != nil || countErr != nil || slices.ContainsFunc(rows, func(r T) bool { return r.id() == blank.id() }) {
		return nil, 0, c.malformed(l.path, "the reply is not a list of "+l.field)
	}
	return rows, int(count), nil
}

// field reads one field of a reply that is not paged. A missing field is an
// error, never an empty answer.
func field[T any](ctx context.Context, c *Client, action, path, name string) (value T, err error) {
	var data map[string]json.RawMessage
	if err := c.do(ctx, call{action: action, method: http.MethodGet, path: path}, &data); err != nil {
		return value, err
	}
	if json.Unmarshal(data[name], &value) != nil {
		return value, c.malformed(path, "the reply has no "+name)
	}
	return value, nil
}

func (c *Client) malformed(path, message string) error {
	failure := c.errorFor(call{method: http.MethodGet, path: path})
	failure.Status, failure.Foreign, failure.Message = http.StatusOK, true, message
	return failure
}

package pangolintest

import (
	"slices"
	"strconv"
)

const (
	defaultPageSize = 20
	defaultLimit    = 1000
)

// byPage answers a list that is paged with page and pageSize. A bad value falls back
// to the default.
func byPage[T any](s *store, c *call, name string, items []T, view func(T) object) reply {
	err := c.checkQuery("page", "pageSize", "query")
	if err != nil && s.strictQuery(name) {
		return badRequest("%v", err)
	}
	page, _ := c.queryNumber("page", 1, 1)
	size, _ := c.queryNumber("pageSize", 1, defaultPageSize)
	return ok(object{
		name:         rows(window(items, (page-1)*size, size, c.fault), view),
		"pagination": object{"total": len(items), "page": page, "pageSize": size},
	})
}

// byOffset answers a list that is paged with limit and offset.
func byOffset[T any](s *store, c *call, name string, items []T, view func(T) object) reply {
	err := c.checkQuery("limit", "offset")
	if err != nil && s.strictQuery(name) {
		return badRequest("%v", err)
	}
	limit, limitValid := c.queryNumber("limit", 1, defaultLimit)
	offset, offsetValid := c.queryNumber("offset", 0, 0)
	if !limitValid || !offsetValid {
		return badRequest("Validation error: limit or offset is out of range")
	}
	return ok(object{
		name:         rows(window(items, offset, limit, c.fault), view),
		"pagination": object{"total": len(items), "limit": limit, "offset": offset},
	})
}

// strictQuery is false for the lists on which 1.18 ignores unknown keys, and so
// answers the wrong kind of paging with a default page.
func (s *store) strictQuery(list string) bool {
	return s.Manner != Manner118 || list == "domains" || list == "users"
}

func window[T any](items []T, start, size int, fault Fault) []T {
	if start >= len(items) {
		return nil
	}
	page := slices.Clone(items[start:min(start+size, len(items))])
	last := len(page) - 1
	switch fault {
	case ShortPage:
		return page[:last]
	case ShiftedPage:
		return append([]T{items[max(start-1, 0)]}, page[:last]...)
	default:
		return page
	}
}

func (c *call) checkQuery(known ...string) error {
	allowed, given := fields{}, object{}
	for _, key := range known {
		allowed[key] = anyText()
	}
	for key := range c.query {
		given[key] = c.query.Get(key)
	}
	return strict(allowed).check(given)
}

func (c *call) queryNumber(key string, least, fallback int) (n int, valid bool) {
	if !c.query.Has(key) {
		return fallback, true
	}
	n, err := strconv.Atoi(c.query.Get(key))
	if err != nil || n < least {
		return fallback, false
	}
	return min(n, unbounded), true
}

package pangolin

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
)

// paging serves resources and targets with these ids, three to a page at most.
// Before each page, change may alter them.
func paging(ids []int, change func(request int, ids []int) []int) http.HandlerFunc {
	var requests atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		number := func(name string) int {
			n, _ := strconv.Atoi(r.URL.Query().Get(name))
			return n
		}
		now := ids
		if change != nil {
			now = change(int(requests.Add(1)), slices.Clone(ids))
		}
		size := min(cmp.Or(number("pageSize"), number("limit")), 3)
		start := min(number("offset")+max(number("page")-1, 0)*size, len(now))
		rows := []map[string]int{}
		for _, id := range now[start:min(start+size, len(now))] {
			rows = append(rows, map[string]int{"resourceId": id, "targetId": id})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"success": true, "data": map[string]any{
			"resources": rows, "targets": rows, "pagination": map[string]string{"total": strconv.Itoa(len(now))}}})
	}
}

// idRow is a row with no other field, for the tests of paging.
type idRow struct {
	ID int `json:"resourceId"`
}

func (r idRow) id() any { return r.ID }

func listIDs(t *testing.T, c *Client, name string, byOffset bool) ([]idRow, error) {
	t.Helper()
	return list[idRow](t.Context(), c, listing{"list", "/" + name, name, byOffset})
}

func idsOf[T row](rows []T) (ids []int) {
	for _, r := range rows {
		ids = append(ids, r.id().(int))
	}
	return ids
}

func TestListsAreReadToTheEnd(t *testing.T) {
	for n := range 8 {
		ids := []int{1, 2, 3, 4, 5, 6, 7}[:n]
		c := serving(t, paging(ids, nil))
		resources, err := listIDs(t, c, "resources", false)
		targets, errByOffset := listIDs(t, c, "targets", true)
		if err := errors.Join(err, errByOffset); err != nil || !slices.Equal(idsOf(resources), ids) || !slices.Equal(idsOf(targets), ids) {
			t.Errorf("%d rows: got %v, %v and %v", n, idsOf(resources), idsOf(targets), err)
		}
		expectRequests(t, c, 2*max(1, (n+2)/3))
	}
}

func TestAListThatShiftsIsReadAgain(t *testing.T) {
	ids := []int{1, 2, 3, 4, 5}
	for name, c := range map[string]struct {
		shift func([]int) []int
		want  []int
	}{
		"rows change places": {func([]int) []int { return []int{1, 2, 4, 3, 5} }, []int{1, 2, 4, 3, 5}},
		"a row goes":         {func(ids []int) []int { return ids[1:] }, []int{2, 3, 4, 5}},
		"a row comes":        {func(ids []int) []int { return append([]int{6}, ids...) }, []int{6, 1, 2, 3, 4, 5}},
	} {
		rows, err := listIDs(t, serving(t, paging(ids, func(request int, ids []int) []int {
			if request > 1 {
				return c.shift(ids)
			}
			return ids
		})), "resources", false)
		if err != nil || !slices.Equal(idsOf(rows), c.want) {
			t.Errorf("%s: got %v and %v", name, idsOf(rows), err)
		}
	}
}

func TestABrokenListIsNeverAnEmptyOne(t *testing.T) {
	for data, want := range map[string]string{
		`null`:                                "not Pangolin's JSON",
		`[]`:                                  "not Pangolin's JSON",
		`{}`:                                  "not a list of resources",
		`{"resources": []}`:                   "not a list of resources",
		`{"pagination": {"total": 0}}`:        "not a list of resources",
		`{"resources": [], "pagination": {}}`: "not a list of resources",
		`{"resources": [{"resourceId": "one"}], "pagination": {"total": 1}}`:                "unexpected type",
		`{"resources": [null], "pagination": {"total": 1}}`:                                 "no resourceId field",
		`{"resources": [], "pagination": {"total": 2}}`:                                     "got 0 of 2 rows",
		`{"resources": [{"resourceId": 1}, {"resourceId": 1}], "pagination": {"total": 2}}`: "got 1 of 2 rows",
		`{"resources": [{"resourceId": 1}], "pagination": {"total": 0}}`:                    "got 1 of 0 rows",
		`{"resources": [], "pagination": {"total": 0, "limit": 1000, "offset": 0}}`:         ErrTooOld.Error(),
	} {
		rows, err := listIDs(t, serving(t, replying(200, `{"success": true, "data": `+data+`}`)), "resources", false)
		if expectError(t, err, want); rows != nil {
			t.Errorf("%s: got the rows %v", data, rows)
		}
	}
}

func TestAMissingFieldIsNeverAnEmptyOne(t *testing.T) {
	c := serving(t, replying(200, `{"success": true, "data": {"resourceId": 2}}`))
	_, err := c.Whitelist(t.Context(), 1)
	expectError(t, err, "the reply has no whitelist")
	_, err = c.Resource(t.Context(), 1)
	expectError(t, err, "the reply has no niceId field")
}

func TestDomainFor(t *testing.T) {
	domains := []Domain{
		{ID: "apex", Name: "Example.com", Verified: true}, {ID: "dev", Name: "dev.example.com", Verified: true},
		{ID: "cname", Name: "one.example.com", Verified: true, Type: "cname"}, {ID: "unverified", Name: "new.example.com"},
	}
	for host, want := range map[string]string{
		"example.com": "apex:", "a.b.example.com": "apex:a.b", "a.dev.example.com": "dev:a", "one.example.com": "cname:",
		"a.one.example.com": "apex:a.one", "a.new.example.com": "apex:a.new", "notexample.com": ":", "com": ":",
	} {
		if domain, subdomain, ok := DomainFor(domains, host); domain.ID+":"+subdomain != want || ok != (want != ":") {
			t.Errorf("%s: got %s:%s and %t, want %s", host, domain.ID, subdomain, ok, want)
		}
	}
}

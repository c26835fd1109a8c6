package annotation

import (
	"fmt"

	"github.com/pangolinsync/pangolin-sync/plan"
)

// maxJoiners is how many owners fit into a resource's name, beside its other marks.
const maxJoiners = 4

// ownerName also takes the empty text, so that a source can undo a default.
func ownerName() format[string] {
	return format[string]{"owner", func(text string) (string, error) {
		if text == "" {
			return "", nil
		}
		return text, plan.CheckOwner(text)
	}}
}

func ownerList() format[[]string] {
	list := listOf("owners", ownerName().parse)
	return format[[]string]{list.name, func(text string) ([]string, error) {
		owners, err := list.parse(text)
		if len(owners) > maxJoiners {
			return nil, fmt.Errorf("%d owners are over the limit of %d; remove some", len(owners), maxJoiners)
		}
		return owners, err
	}}
}

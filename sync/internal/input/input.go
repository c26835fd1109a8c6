// Package input reads the Kubernetes side of a run, from a cluster or from
// files: the sources, and the Secrets that they name.
package input

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/pangolinsync/pangolin-sync/sync/internal/desired"
	"github.com/pangolinsync/pangolin-sync/sync/internal/source"
)

// Reader is a place that has sources.
type Reader interface {
	// Objects returns all the objects, or an error.
	Objects(ctx context.Context) (*source.Objects, error)
	// Secrets returns the named Secrets. One that is missing or forbidden is a
	// problem of the hosts that use it, and not an error.
	Secrets(ctx context.Context, objects *source.Objects, names []types.NamespacedName) (desired.Secrets, error)
}

// Sources is all that a run has read from a [Reader].
type Sources struct {
	Objects     *source.Objects
	Translation *desired.Translation
	Needs       desired.Needs
	Secrets     desired.Secrets
}

// Read returns the sources, with the Secrets that they name.
func Read(ctx context.Context, reader Reader, config *desired.Config) (Sources, error) {
	objects, err := reader.Objects(ctx)
	if err != nil {
		return Sources{}, err
	}
	translation := desired.Translate(objects, config)
	needs := translation.Needs()
	secrets, err := reader.Secrets(ctx, objects, needs.Secrets)
	return Sources{Objects: objects, Translation: translation, Needs: needs, Secrets: secrets}, err
}

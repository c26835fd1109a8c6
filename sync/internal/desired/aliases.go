package desired

import (
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/annotation"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/gateway"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/request"
)

// Names from the sub-packages, for the code that writes status and Events.
const (
	Prefix         = annotation.Prefix
	ResourceIDKey  = annotation.ResourceIDKey
	ResourceIDsKey = annotation.ResourceIDsKey
	Controller     = request.Controller
	OwnerLabel     = gateway.OwnerLabel
	Managed        = gateway.Managed
	Others         = gateway.OtherController
	Missing        = gateway.Missing
)

type (
	// Gateway is [gateway.Gateway].
	Gateway = gateway.Gateway
	// Route is [gateway.Route].
	Route = gateway.Route
	// Parent is [gateway.Parent].
	Parent = gateway.Parent
	// Refusal is [gateway.Refusal].
	Refusal = gateway.Refusal
)

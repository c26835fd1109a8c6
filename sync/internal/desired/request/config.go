package request

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/annotation"
	"github.com/pangolinsync/pangolin-sync/sync/internal/desired/valid"
)

// Config has the flags and the config file's settings that affect sources.
type Config struct {
	// Owner is empty in a validation for any owner.
	Owner   string
	Classes []string
	// GatewayAPI and LoadBalancers switch those kinds of source on.
	GatewayAPI, LoadBalancers bool
	// HasAllSources is unset if files may have only a part of the sources.
	HasAllSources bool
	// Sites are the default sites; AllowedSites are others that a source may name.
	Sites, AllowedSites         []string
	AllowedHosts, ExcludedHosts []string
	// AllowedPorts has ports and ranges such as "1024-65535".
	AllowedPorts      []string
	AllowExternalName bool
	ClusterDomain     string
	// ClusterIP makes targets use a Service's IP address instead of its name.
	ClusterIP bool
	// Defaults and each of Profiles map annotation keys to values.
	Defaults  map[string]string
	Profiles  map[string]map[string]string
	Upstreams map[string]Upstream
	Networks  []Network

	// Check sets the rest.
	Annotations *annotation.Parser
	// GatewayUpstreams and ClassUpstreams give the upstream that names a Gateway or an Ingress class.
	GatewayUpstreams map[types.NamespacedName]string
	ClassUpstreams   map[string]string
	ports            [][2]int
}

// Check validates the configuration and prepares it for use.
func (c *Config) Check() error {
	var errs []error
	for _, glob := range slices.Concat(c.AllowedHosts, c.ExcludedHosts) {
		if _, err := path.Match(glob, ""); err != nil {
			errs = append(errs, fmt.Errorf("the host pattern %q is malformed; use one like *.example.com", glob))
		}
	}
	if _, err := valid.HostName(c.ClusterDomain); err != nil || c.ClusterDomain == "" {
		errs = append(errs, fmt.Errorf("--cluster-domain %q is not a domain; use one like cluster.local", c.ClusterDomain))
	}
	c.ports = nil
	for _, ports := range c.AllowedPorts {
		from, to, isRange := strings.Cut(ports, "-")
		if !isRange {
			to = from
		}
		low, errLow := strconv.Atoi(from)
		high, errHigh := strconv.Atoi(to)
		if errLow != nil || errHigh != nil || low < 1 || low > high || high > 65535 {
			errs = append(errs, fmt.Errorf("--allowed-ports %q is not a port or a range; use 5432 or 1024-65535", ports))
		}
		c.ports = append(c.ports, [2]int{low, high})
	}
	errs = append(errs, c.checkUpstreams()...)
	errs = append(errs, checkNetworks(c.Networks))
	parser, err := annotation.NewParser(c.Sites, c.Defaults, c.Profiles)
	c.Annotations = parser
	return errors.Join(append(errs, err)...)
}

// checkPort returns an error unless a source may publish this port.
func (c *Config) checkPort(port int) error {
	if slices.ContainsFunc(c.ports, func(r [2]int) bool { return r[0] <= port && port <= r[1] }) {
		return nil
	}
	return fmt.Errorf("port %d is outside --allowed-ports (%s); choose another with proxy-port", port, strings.Join(c.AllowedPorts, ","))
}

package desired

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Config is the operator's say in the translation.
type Config struct {
	// Owner is empty in a validation for any owner.
	Owner   string
	Classes []string
	// GatewayAPI and LoadBalancers switch those kinds of source on.
	GatewayAPI, LoadBalancers bool
	// Sites are the default sites; AllowedSites are others that a source may name.
	Sites, AllowedSites         []string
	AllowedHosts, ExcludedHosts []string
	// AllowedPorts has ports and ranges such as "1024-65535".
	AllowedPorts      []string
	AllowExternalName bool
	ClusterDomain     string
	// ClusterIP has targets address a Service by its IP, not by its name.
	ClusterIP bool
	// Defaults and each of Profiles map annotation keys to values.
	Defaults  map[string]string
	Profiles  map[string]map[string]string
	Upstreams map[string]Upstream

	table annotationTable
	// bases has the settings before annotations, by profile; "" is for none.
	bases map[string]settings
	ports [][2]int
}

// Upstream is another controller's Service, which the via annotation names.
type Upstream struct {
	Namespace, Service string
	// Port is a number or a name.
	Port string
	// Protocol is http, https or h2c. The default comes from the Service.
	Protocol string
}

// Check validates the configuration and prepares it for use.
func (c *Config) Check() error {
	var faults []error
	for _, glob := range slices.Concat(c.AllowedHosts, c.ExcludedHosts) {
		if _, err := path.Match(glob, ""); err != nil {
			faults = append(faults, fmt.Errorf("the host pattern %q is malformed; use one like *.example.com", glob))
		}
	}
	if _, err := parseHostName(c.ClusterDomain); err != nil || c.ClusterDomain == "" {
		faults = append(faults, fmt.Errorf("--cluster-domain %q is not a domain; use one like cluster.local", c.ClusterDomain))
	}
	c.ports = nil
	for _, text := range c.AllowedPorts {
		from, to, isRange := strings.Cut(text, "-")
		if !isRange {
			to = from
		}
		low, errLow := parsePort(from)
		high, errHigh := parsePort(to)
		if errLow != nil || errHigh != nil || low > high {
			faults = append(faults, fmt.Errorf("--allowed-ports %q is not a port or a range; use 5432 or 1024-65535", text))
		}
		c.ports = append(c.ports, [2]int{low, high})
	}
	for _, name := range slices.Sorted(maps.Keys(c.Upstreams)) {
		if err := c.Upstreams[name].check(); err != nil {
			faults = append(faults, fmt.Errorf("upstream %q: %w", name, err))
		}
	}
	return errors.Join(append(faults, c.prepareBases()...)...)
}

func (u Upstream) check() error {
	if u.Namespace == "" || u.Service == "" || u.Port == "" {
		return errors.New("namespace, service and port are all needed")
	}
	_, err := oneOf("http", "https", "h2c")(cmp.Or(u.Protocol, "http"))
	return errors.Join(err, checkNamespace(u.Namespace))
}

// prepareBases layers the built-in values, --default and each profile.
func (c *Config) prepareBases() (faults []error) {
	c.table = newAnnotationTable()
	base := c.table.builtIn()
	base.sites = c.Sites
	for _, err := range c.table.preset(&base, c.Defaults) {
		faults = append(faults, fmt.Errorf("--default: %w", err))
	}
	c.bases = map[string]settings{"": base}
	for _, name := range slices.Sorted(maps.Keys(c.Profiles)) {
		profile := base
		for _, err := range c.table.preset(&profile, c.Profiles[name]) {
			faults = append(faults, fmt.Errorf("profile %q: %w", name, err))
		}
		if name == "" || profile.profile != base.profile {
			faults = append(faults, fmt.Errorf("profile %q: a profile needs a name, and cannot name another", name))
		}
		c.bases[name] = profile
	}
	if _, ok := c.bases[base.profile]; !ok {
		faults = append(faults, fmt.Errorf("--default: the config file has no profile %q", base.profile))
	}
	return faults
}

// checkPort returns an error unless a source may publish this port.
func (c *Config) checkPort(port int) error {
	if slices.ContainsFunc(c.ports, func(r [2]int) bool { return r[0] <= port && port <= r[1] }) {
		return nil
	}
	return errors.New("port " + strconv.Itoa(port) + " is outside --allowed-ports (" + strings.Join(c.AllowedPorts, ",") + "); choose another with proxy-port")
}

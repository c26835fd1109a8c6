package plan

// The kinds that hosts depend on. Their resources have only a key, an
// identifier and a name.
const (
	KindSite   Kind = "site"   // the site of one Newt replica
	KindDomain Kind = "domain" // a domain of the organisation
)

// IsSiteOrDomain reports whether the change is of something that hosts depend on.
func (c *Change) IsSiteOrDomain() bool { return c.Kind == KindSite || c.Kind == KindDomain }

// stage orders changes: what hosts need, then the hosts, then deletes of sites.
// The update of a site may free its identifier, so it comes before a create.
func (c *Change) stage() int {
	switch {
	case !c.IsSiteOrDomain():
		return 0
	case c.Action == Delete:
		return 1
	case c.Action == Update:
		return -2
	default:
		return -1
	}
}

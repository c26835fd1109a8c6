package pangolintest

import (
	"net/netip"
	"net/url"
	"strings"
	"unicode"
)

const (
	digits       = "0123456789"
	upperCase    = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	letters      = upperCase + "abcdefghijklmnopqrstuvwxyz"
	alphanumeric = letters + digits
)

// madeOf reports whether s has at least one character, and only those of the set.
func madeOf(s, set string) bool { return s != "" && strings.Trim(s, set) == "" }

func dotted(s, set string) bool {
	for label := range strings.SplitSeq(s, ".") {
		if !madeOf(label, set) || label[0] == '-' || label[len(label)-1] == '-' {
			return false
		}
	}
	return true
}

func isHostName(s string) bool        { return dotted(s, alphanumeric+"-") }
func isHostNameOrEmpty(s string) bool { return s == "" || isHostName(s) }
func isNiceID(s string) bool          { return madeOf(s, alphanumeric+"-") }
func isPincode(s string) bool         { return len(s) == 6 && madeOf(s, digits) }
func isCountry(s string) bool         { return s == "ALL" || len(s) == 2 && madeOf(s, upperCase) }
func isRegion(s string) bool          { return len(s) == 3 && madeOf(s, digits) }
func isHeaderName(s string) bool      { return madeOf(s, alphanumeric+"!#$%&'*+-.^_`|~") }

func isSubdomain(s string) bool {
	return s == "" || s == "*" || isHostName(strings.TrimPrefix(s, "*."))
}

func isTargetAddress(s string) bool { return s == "" || isIP(s) || dotted(s, alphanumeric+"-_") }

func isIP(s string) bool {
	addr, err := netip.ParseAddr(s)
	return err == nil && addr.Zone() == ""
}

func isCIDR(s string) bool {
	_, err := netip.ParsePrefix(s)
	return err == nil
}

func isASN(s string) bool {
	number, found := strings.CutPrefix(strings.ToUpper(s), "AS")
	return s == "ALL" || found && madeOf(number, digits)
}

// isSafePath refuses what could end the quoted path in a Traefik rule.
func isSafePath(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r == '`' || unicode.IsControl(r) })
}

func isPathGlob(s string) bool {
	_, err := url.PathUnescape(s)
	return err == nil && !strings.Contains(s, "//") && madeOf(s, alphanumeric+"/%-._~!$&'()*+,;#=@:")
}

// isHeaderValue refuses all but printable ASCII, and a {{template}}.
func isHeaderValue(s string) bool {
	for _, after := range strings.Split(s, "{{")[1:] {
		end := strings.Index(after, "}")
		if end > 0 && strings.HasPrefix(after[end:], "}}") {
			return false
		}
	}
	return !strings.ContainsFunc(s, func(r rune) bool { return r != '\t' && (r < ' ' || r > '~') })
}

func isEmail(s string) bool {
	local, domain, _ := strings.Cut(s, "@")
	dot := strings.LastIndex(domain, ".")
	return madeOf(local, alphanumeric+"_'+-.") && !strings.Contains("."+local+".", "..") &&
		isHostName(domain) && dot > 0 && len(domain[dot+1:]) > 1 && madeOf(domain[dot+1:], letters)
}

func isWhitelistEntry(s string) bool {
	domain, wildcard := strings.CutPrefix(s, "*@")
	if wildcard {
		return isEmail("anyone@" + domain)
	}
	return isEmail(s)
}

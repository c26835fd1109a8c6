package main

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
)

// nextDefault finds where another KEY=VALUE starts. A comma alone does not say,
// since a value may be a list.
var nextDefault = regexp.MustCompile(`[,\n]\s*[a-z][a-z0-9./-]*=`)

// addDefaults reads one or more KEY=VALUE. A value in brackets is never
// split, as anything may be inside it.
func addDefaults(into map[string]string, list string) error {
	for {
		key, value, ok := strings.Cut(list, "=")
		if key = strings.TrimSpace(key); !ok || key == "" || strings.ContainsAny(key, "[{\" ") {
			// Not quoted: it may be a header's secret value.
			return errors.New("a default is not KEY=VALUE; write it like sso=true")
		}
		skip := 0
		if strings.HasPrefix(strings.TrimSpace(value), "[") {
			first, _, _ := strings.Cut(value, "\n")
			skip = strings.LastIndexByte(first, ']') + 1
		}
		end := nextDefault.FindStringIndex(value[skip:])
		if end == nil {
			into[bareKey(key)] = value
			return nil
		}
		into[bareKey(key)], list = value[:skip+end[0]], value[skip+end[0]+1:]
	}
}

// bareKey drops the annotations' prefix, so that layers override each other
// however each writes a key.
func bareKey(key string) string { return strings.TrimPrefix(key, "pangolin.ingress.k8s.io/") }

func jsonString(s string) string {
	encoded, _ := json.Marshal(s) // a string always marshals
	return string(encoded)
}

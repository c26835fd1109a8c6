package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/pangolinsync/pangolin-sync/internal/text"
	"github.com/pangolinsync/pangolin-sync/internal/yamldoc"
	"github.com/pangolinsync/pangolin-sync/sync"
)

const maxConfig = 8 << 20

// configFile is what --config holds.
type configFile struct {
	path string
	// values has a string or a []string for each flag that the file sets.
	values    map[string]any
	lines     map[string]int
	defaults  map[string]string
	profiles  map[string]map[string]string
	upstreams map[string]sync.Upstream
}

// readConfig takes the flags of every command, since they share the file.
func readConfig(path string, root *cobra.Command) (*configFile, error) {
	c := &configFile{path: path, values: map[string]any{}, lines: map[string]int{}, defaults: map[string]string{}}
	if path == "" {
		return c, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading --config: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxConfig+1))
	if err != nil {
		return nil, fmt.Errorf("reading --config: %w", err)
	} else if len(data) > maxConfig {
		return nil, fmt.Errorf("%s is over 8 MiB; check that it is the config file", path)
	}
	err = c.decode(data, settingFlags(root))
	if fault, ok := errors.AsType[*yamldoc.Error](err); ok {
		return nil, fmt.Errorf("%s:%d: %s", path, fault.Line, fault.Message)
	}
	return c, err
}

func settingFlags(root *cobra.Command) map[string]*pflag.Flag {
	flags := map[string]*pflag.Flag{}
	for _, cmd := range append(root.Commands(), root) {
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if isSetting(flag.Name) {
				flags[flag.Name] = flag
			}
		})
	}
	return flags
}

func isSetting(name string) bool { return name != "help" && name != "version" && name != "config" }

func (c *configFile) decode(data []byte, flags map[string]*pflag.Flag) error {
	documents, err := yamldoc.Decode(data)
	if err != nil || len(documents) == 0 {
		return err
	}
	if len(documents) > 1 {
		return yamldoc.Errorf(documents[1].Line, "a second document; merge it into the first")
	}
	return eachEntry(documents[0], "the config file", func(key, value *yaml.Node) (err error) {
		switch flag := flags[key.Value]; {
		case key.Value == "profiles":
			c.profiles, err = mapOf(value, "profiles", annotationsOf)
		case key.Value == "upstreams":
			c.upstreams, err = mapOf(value, "upstreams", upstreamOf)
		case key.Value == "default":
			c.defaults, err = annotationsOf(value)
		case flag == nil:
			known := slices.AppendSeq([]string{"profiles", "upstreams"}, maps.Keys(flags))
			err = yamldoc.Errorf(key.Line, "unknown key %s%s; keys are the names of flags, profiles and upstreams", yamldoc.Quote(key.Value), text.Suggest(key.Value, known))
		case !yamldoc.IsNull(value):
			c.lines[key.Value] = key.Line
			c.values[key.Value], err = flagValueOf(flag, value)
		}
		return err
	})
}

func eachEntry(node *yaml.Node, what string, visit func(key, value *yaml.Node) error) error {
	if yamldoc.IsNull(node) {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		return yamldoc.Errorf(node.Line, "%s must be a mapping; write key: value", what)
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if err := visit(pair[0], pair[1]); err != nil {
			return err
		}
	}
	return nil
}

func mapOf[T any](node *yaml.Node, what string, read func(*yaml.Node) (T, error)) (map[string]T, error) {
	entries := map[string]T{}
	return entries, eachEntry(node, what, func(key, value *yaml.Node) (err error) {
		entries[key.Value], err = read(value)
		return err
	})
}

func flagValueOf(flag *pflag.Flag, node *yaml.Node) (any, error) {
	if node.Kind == yaml.ScalarNode {
		return node.Value, nil
	}
	if _, list := flag.Value.(pflag.SliceValue); !list {
		return nil, yamldoc.Errorf(node.Line, "%s takes one value", flag.Name)
	}
	items := make([]string, len(node.Content))
	for i, item := range node.Content {
		if items[i] = item.Value; item.Kind != yaml.ScalarNode || node.Kind != yaml.SequenceNode {
			return nil, yamldoc.Errorf(item.Line, "%s takes a list of plain values", flag.Name)
		}
	}
	if len(items) == 0 && node.Kind != yaml.SequenceNode {
		return nil, yamldoc.Errorf(node.Line, "%s takes a list of plain values", flag.Name)
	}
	return items, nil
}

// annotationsOf reads a mapping, or a list of KEY=VALUE as the flag takes.
func annotationsOf(node *yaml.Node) (map[string]string, error) {
	values := map[string]string{}
	if node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			if err := addDefaults(values, item.Value); err != nil {
				return nil, yamldoc.Errorf(item.Line, "%v", err)
			}
		}
		return values, nil
	}
	return values, eachEntry(node, "a set of annotations", func(key, value *yaml.Node) error {
		if yamldoc.IsNull(value) {
			return yamldoc.Errorf(key.Line, "%s has no value; give it one, or remove it", yamldoc.Quote(key.Value))
		}
		values[bareKey(key.Value)] = annotationText(value)
		return nil
	})
}

// annotationText writes a list or a mapping as the JSON that an annotation has.
func annotationText(node *yaml.Node) string {
	if node.Kind == yaml.ScalarNode {
		return node.Value
	}
	parts := make([]string, len(node.Content))
	for i, child := range node.Content {
		if parts[i] = annotationText(child); child.Kind == yaml.ScalarNode {
			parts[i] = jsonString(child.Value)
		}
	}
	if node.Kind == yaml.SequenceNode {
		return "[" + strings.Join(parts, ",") + "]"
	}
	var fields []string
	for pair := range slices.Chunk(parts, 2) {
		fields = append(fields, pair[0]+":"+pair[1])
	}
	return "{" + strings.Join(fields, ",") + "}"
}

func upstreamOf(node *yaml.Node) (upstream sync.Upstream, err error) {
	fields := map[string]*string{"namespace": &upstream.Namespace, "service": &upstream.Service, "port": &upstream.Port, "protocol": &upstream.Protocol}
	err = eachEntry(node, "an upstream", func(key, value *yaml.Node) error {
		if fields[key.Value] == nil || value.Kind != yaml.ScalarNode {
			return yamldoc.Errorf(key.Line, "%s is not a field of an upstream; it has one namespace, service, port and protocol", yamldoc.Quote(key.Value))
		}
		if !yamldoc.IsNull(value) {
			*fields[key.Value] = value.Value
		}
		return nil
	})
	return upstream, err
}

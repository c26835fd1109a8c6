package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const referencePath = "../../docs/reference/commands.md"

func TestGeneratedCommandReference(t *testing.T) {
	want := commandReference(new(app).root())
	if os.Getenv("UPDATE") == "1" {
		if err := os.WriteFile(referencePath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(referencePath)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, strings.ReplaceAll(string(got), "\r\n", "\n")); diff != "" {
		t.Errorf("docs/reference/commands.md is stale; run `make generate` (-want +got):\n%s", diff)
	}
}

func commandReference(root *cobra.Command) string {
	root.InitDefaultCompletionCmd()
	commands := slices.DeleteFunc(root.Commands(), func(cmd *cobra.Command) bool { return !cmd.IsAvailableCommand() })
	var page strings.Builder
	page.WriteString("<!-- Generated from cmd/pangolin-sync by `make generate`. Do not edit. -->\n\n# Commands\n\n| Command | Does |\n|---|---|\n")
	for _, cmd := range commands {
		fmt.Fprintf(&page, "| [`%s`](#%[1]s) | %s |\n", cmd.Name(), helpAsMarkdown(cmd.Short))
	}
	page.WriteString("\nAll take the [shared flags](#shared-flags). [Configuration](configuration.md) has the environment variables, the\nconfig file and the exit codes.\n")

	for _, cmd := range commands {
		usage, about := strings.TrimSuffix(cmd.UseLine(), " [flags]"), cmd.Long
		if cmd.HasSubCommands() { // the shells of completion, whose text is cobra's
			var shells []string
			for _, shell := range cmd.Commands() {
				shells = append(shells, shell.Name())
			}
			usage, about = usage+" "+strings.Join(shells, "|"), "Print a shell's completion script. With --help, say how to load it."
		} else if about == "" {
			about = cmd.Short + "."
		}
		fmt.Fprintf(&page, "\n## %s\n\n`%s`\n\n%s\n", cmd.Name(), usage, helpAsMarkdown(about))
		if cmd.Example != "" {
			fmt.Fprintf(&page, "\n```sh\n%s\n```\n", regexp.MustCompile(`(?m)^  `).ReplaceAllString(cmd.Example, ""))
		}
		page.WriteString(flagTable(flagsUnder(cmd, "")))
	}

	page.WriteString("\n## Shared flags\n")
	for _, group := range new(settings).groups() {
		fmt.Fprintf(&page, "\n### %s\n%s", group.title, flagTable(flagsUnder(root, group.title)))
	}
	return page.String()
}

func flagTable(flags *pflag.FlagSet) string {
	if !flags.HasFlags() {
		return ""
	}
	var table strings.Builder
	table.WriteString("\n| Flag | Meaning | Default |\n|---|---|---|\n")
	flags.VisitAll(func(flag *pflag.Flag) {
		value, meaning := pflag.UnquoteUsage(flag)
		name := strings.TrimSpace("--" + flag.Name + " " + value)
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		meaning, fallback, _ := strings.Cut(meaning, " (default: ")
		fallback = helpAsMarkdown(strings.TrimSuffix(fallback, ")"))
		if rest, required := strings.CutSuffix(meaning, " (required)"); required {
			meaning, fallback = rest, "required"
		} else if given := strings.Trim(flag.DefValue, "[]"); given != "" && given != "false" {
			fallback = "`" + given + "`"
		}
		cell := strings.NewReplacer("|", `\|`).Replace
		fmt.Fprintf(&table, "| `%s` | %s | %s |\n", cell(name), cell(helpAsMarkdown(meaning)), cell(fallback))
	})
	return table.String()
}

// helpAsMarkdown shows flags, variables and placeholders as code.
func helpAsMarkdown(help string) string {
	return regexp.MustCompile(`\B--?[a-z][a-z-]*|PANGOLIN_[A-Z_]+|[a-z.]*<[a-z ]+>`).ReplaceAllString(help, "`$0`")
}

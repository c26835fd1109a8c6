package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// limitFlags names the flags that limit what a run publishes or destroys.
func limitFlags() []string {
	return []string{
		"filename", "namespace", "host", "allowed-hosts", "excluded-hosts", "allowed-ports",
		"site", "allowed-sites", "ingress-class", "gateway-api", "load-balancer-services",
	}
}

func givenLimits(flags *pflag.FlagSet) []string {
	return slices.DeleteFunc(limitFlags(), func(name string) bool { return !flags.Changed(name) })
}

// checkEmptyLimits refuses a limit that is set to nothing. That is usually a shell
// variable that was not set, and it would make the run wider than was meant.
func checkEmptyLimits(cmd *cobra.Command, onCommandLine []string) error {
	emptyMeansAll := []string{"filename", "namespace", "allowed-hosts"}
	if cmd.Flags().Lookup("host") != nil {
		emptyMeansAll = append(emptyMeansAll, "host")
	}
	if cmd.Name() == "destroy" {
		emptyMeansAll = append(emptyMeansAll, "excluded-hosts", "site")
	}
	var faults []error
	// An empty variable would give the last two their defaults, which are wide.
	for _, name := range slices.Concat(emptyMeansAll, []string{"allowed-ports", "ingress-class"}) {
		flag := cmd.Flags().Lookup(name)
		variable, isSet := os.LookupEnv(envName(name))
		switch {
		case isSet && variable == "" && !slices.Contains(onCommandLine, name):
			faults = append(faults, fmt.Errorf("%s is empty; give it a value, or unset it", envName(name)))
		case flag.Changed && flag.Value.String() == "[]" && slices.Contains(emptyMeansAll, name):
			faults = append(faults, fmt.Errorf("--%s is empty; give it a value, or leave it out", name))
		}
	}
	return errors.Join(faults...)
}

// checkDestroyAll refuses a command line whose own limits --all would ignore.
func checkDestroyAll(all bool, onCommandLine []string) error {
	for _, name := range onCommandLine {
		if all && name != "namespace" && name != "host" {
			return fmt.Errorf("--all would ignore --%s; remove one of them", name)
		}
	}
	return nil
}

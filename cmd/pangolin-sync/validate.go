package main

import "github.com/spf13/cobra"

func (a *app) validate() *cobra.Command {
	return &cobra.Command{
		Use:   "validate",
		Short: "Check sources, with no Pangolin and no key",
		Long: `Check sources, with no Pangolin and no key.

It finds all that plan finds in the sources themselves. It cannot know the
organisation's domains, sites, roles or users.`,
		Example: `  pangolin-sync validate -f manifests/
  kubectl kustomize overlays/prod | pangolin-sync validate -f - --fail-on warning`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			syncer, err := a.setUp(cmd, nil)
			if err != nil {
				return err
			}
			p, err := syncer.Validate(cmd.Context())
			if err != nil {
				return err
			}
			a.setExitCode(p)
			return a.printer.Validation(p)
		},
	}
}

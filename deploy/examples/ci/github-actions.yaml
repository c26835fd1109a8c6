# Save as .github/workflows/pangolin.yaml. docs/tasks/run-in-ci.md lists what it needs.
name: Pangolin

on:
  pull_request:
    paths: [k8s/**, pangolin-sync.yaml]
  push:
    branches: [main]
    paths: [k8s/**, pangolin-sync.yaml]
  schedule:
    - cron: 17 3 * * *
  workflow_dispatch:

permissions: {}

env:
  PANGOLIN_SYNC_CONFIG: pangolin-sync.yaml
  PANGOLIN_SYNC_PANGOLIN_BASE_URL: ${{ vars.PANGOLIN_URL }}

defaults:
  run:
    shell: bash

jobs:
  plan:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      pull-requests: write
    env:
      # Forks and Dependabot get no secrets, so theirs are only validated.
      HAS_KEY: ${{ secrets.PANGOLIN_READ_KEY != '' }}
    steps:
      - &checkout
        uses: actions/checkout@v5
        with:
          persist-credentials: false
      - &checkout-tool
        uses: actions/checkout@v5
        with:
          repository: ${{ vars.SYNC_TOOL_REPOSITORY }}
          ref: ${{ vars.SYNC_TOOL_COMMIT }}
          path: .pangolin-sync
          persist-credentials: false
      - &setup-go
        uses: actions/setup-go@v6
        with:
          go-version-file: .pangolin-sync/go.mod
          cache-dependency-path: .pangolin-sync/go.sum
      - &install
        name: Install pangolin-sync
        run: go install -C .pangolin-sync ./cmd/pangolin-sync

      - name: Validate
        run: pangolin-sync validate

      - name: Plan
        if: env.HAS_KEY == 'true'
        env:
          PANGOLIN_API_KEY: ${{ secrets.PANGOLIN_READ_KEY }}
        run: pangolin-sync plan --out "$RUNNER_TEMP/plan.json" -o markdown | tee "$RUNNER_TEMP/plan.md" >>"$GITHUB_STEP_SUMMARY"

      - if: env.HAS_KEY == 'true'
        uses: actions/upload-artifact@v4
        with:
          name: pangolin-plan
          path: ${{ runner.temp }}/plan.json
          if-no-files-found: error
          overwrite: true

      # The plan goes by file. In an expression, its text would become script.
      - name: Comment
        if: ${{ !cancelled() && env.HAS_KEY == 'true' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          [ -s "$RUNNER_TEMP/plan.md" ] || echo 'There is no plan for this commit. The log says why.' >"$RUNNER_TEMP/plan.md"
          gh pr comment "$NUMBER" --repo "$GITHUB_REPOSITORY" --body-file "$RUNNER_TEMP/plan.md" --edit-last --create-if-none

  apply:
    if: github.ref == 'refs/heads/main' && (github.event_name == 'push' || github.event_name == 'workflow_dispatch')
    runs-on: ubuntu-latest
    timeout-minutes: 20
    environment: pangolin
    # With files there is no Lease, so this is all that keeps two applies apart.
    concurrency: pangolin-apply
    permissions:
      actions: read
      contents: read
      pull-requests: read
    steps:
      - *checkout
      - *checkout-tool
      - *setup-go
      - *install

      - name: Fetch the reviewed plan
        if: github.event_name == 'push'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          head=$(gh api "repos/$GITHUB_REPOSITORY/commits/$GITHUB_SHA/pulls" --jq 'map(select(.merged_at))[0].head.sha // empty')
          : "${head:?no pull request was merged as this commit; run the workflow by hand to apply it}"
          run=$(gh run list --repo "$GITHUB_REPOSITORY" --workflow "$GITHUB_WORKFLOW" --event pull_request \
            --commit "$head" --status success --json databaseId --jq '.[0].databaseId // empty')
          : "${run:?the pull request has no plan; run the workflow by hand to apply it}"
          gh run download "$run" --repo "$GITHUB_REPOSITORY" --name pangolin-plan --dir "$RUNNER_TEMP"

      - name: Apply the reviewed plan
        if: github.event_name == 'push'
        env:
          PANGOLIN_API_KEY: ${{ secrets.PANGOLIN_WRITE_KEY }}
        run: pangolin-sync apply "$RUNNER_TEMP/plan.json" -o markdown >>"$GITHUB_STEP_SUMMARY"

      - name: Apply main as it is
        if: github.event_name == 'workflow_dispatch'
        env:
          PANGOLIN_API_KEY: ${{ secrets.PANGOLIN_WRITE_KEY }}
        run: pangolin-sync apply --auto-approve -o markdown >>"$GITHUB_STEP_SUMMARY"

  drift:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - *checkout
      - *checkout-tool
      - *setup-go
      - *install

      - name: Check for drift
        env:
          PANGOLIN_API_KEY: ${{ secrets.PANGOLIN_READ_KEY }}
        run: pangolin-sync plan --detailed-exitcode -o markdown >>"$GITHUB_STEP_SUMMARY"

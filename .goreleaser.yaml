# Builds the release archives, for `make dist` and for .github/workflows/release.yaml.
version: 2
project_name: pangolin-sync

builds:
  - main: ./cmd/pangolin-sync
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    # Keep this on one line: `make dist` replaces it with PLATFORMS.
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]

archives:
  # Windows includes tar, so one format is enough.
  - formats: [tar.gz]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    wrap_in_directory: true

sboms:
  - artifacts: archive

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ .Env.VERSION }}"

release:
  prerelease: auto

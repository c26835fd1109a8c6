# From the top of the repository:
#   docker buildx build -f deploy/Dockerfile --platform linux/amd64,linux/arm64 \
#     --build-arg VERSION=0.1.0 -t registry.example.com/pangolin-sync:0.1.0 --push .
ARG GO_IMAGE=golang:1.26.8

# Go cross-compiles, so no platform needs emulation.
FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /pangolin-sync ./cmd/pangolin-sync

FROM scratch
ARG VERSION=dev
LABEL org.opencontainers.image.title=pangolin-sync \
      org.opencontainers.image.description="Publishes Kubernetes Ingresses through Pangolin" \
      org.opencontainers.image.version=$VERSION
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /pangolin-sync /pangolin-sync
# By number, since that is all that runAsNonRoot can verify.
USER 65532:65532
ENTRYPOINT ["/pangolin-sync"]

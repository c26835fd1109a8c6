# A base. deploy/examples/kustomize shows what an overlay has to set.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - pangolin-sync.yaml

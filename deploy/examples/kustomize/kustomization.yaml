apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../manifests

images:
  - name: example.invalid/pangolin-sync
    newName: registry.example.com/pangolin-sync

configMapGenerator:
  - name: pangolin-sync.config
    namespace: pangolin-system
    behavior: replace
    files:
      - config.yaml

# The Lease and the ledger are named pangolin-sync-OWNER. Change these with the
# owner in config.yaml, or runs go on without either.
patches:
  - target:
      kind: Role
      name: pangolin-sync:state
    patch: |-
      - {op: replace, path: /rules/1/resourceNames, value: [pangolin-sync-prod]}
      - {op: replace, path: /rules/3/resourceNames, value: [pangolin-sync-prod]}

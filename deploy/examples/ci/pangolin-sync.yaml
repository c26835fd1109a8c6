# The settings of both CI examples. It goes at the top of your repository.

# Not the owner of a CronJob, or of another repository: each would delete the other's hosts.
owner: git
org: acme
site: edge

filename: [k8s]
# k8s/ has all that this owner publishes, so what leaves it is deleted.
prune: true

# Save as .gitlab-ci.yml, or include it from there. docs/tasks/run-in-ci.md lists what it needs.

.pangolin:
  image: golang:1.26.8
  timeout: 20m
  variables:
    PANGOLIN_SYNC_CONFIG: pangolin-sync.yaml
    PANGOLIN_SYNC_PANGOLIN_BASE_URL: $PANGOLIN_URL
    PROJECT_API: $CI_API_V4_URL/projects/$CI_PROJECT_ID
  before_script:
    - command -v jq >/dev/null || { apt-get update -qq && apt-get install -qq -y jq; }
    - tool=$(mktemp -d)
    - git clone --quiet "$SYNC_TOOL_REPOSITORY" "$tool"
    - git -C "$tool" checkout --quiet "$SYNC_TOOL_COMMIT"
    - go install -C "$tool" ./cmd/pangolin-sync
    - |
      api() { curl --fail --silent --show-error --header "PRIVATE-TOKEN: $GITLAB_TOKEN" "$@"; }

pangolin-plan:
  extends: .pangolin
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      changes: [k8s/**/*, pangolin-sync.yaml]
  script:
    - pangolin-sync validate
    - status=0
    - PANGOLIN_API_KEY=$PANGOLIN_READ_KEY pangolin-sync plan --out plan.json -o markdown >plan.md || status=$?
    # The plan goes by file, so that its text never becomes script.
    - '[ ! -s plan.md ] || api --data-urlencode body@plan.md "$PROJECT_API/merge_requests/$CI_MERGE_REQUEST_IID/notes" >/dev/null'
    - exit "$status"
  artifacts:
    paths: [plan.json]
    expire_in: 30 days

.pangolin-write:
  extends: .pangolin
  stage: deploy
  environment: pangolin
  # With files there is no Lease, so this is all that keeps two applies apart.
  resource_group: pangolin

pangolin-apply:
  extends: .pangolin-write
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      changes: [k8s/**/*, pangolin-sync.yaml]
  script:
    - |
      request=$(api "$PROJECT_API/repository/commits/$CI_COMMIT_SHA/merge_requests" | jq 'map(select(.state == "merged"))[0].iid // empty')
      : "${request:?no merge request was merged as this commit; run a pipeline by hand to apply it}"
      pipeline=$(api "$PROJECT_API/merge_requests/$request" | jq '.head_pipeline.id // empty')
      : "${pipeline:?the merge request has no pipeline; run one by hand to apply it}"
      job=$(api "$PROJECT_API/pipelines/$pipeline/jobs?scope=success&per_page=100" | jq 'map(select(.name == "pangolin-plan"))[0].id // empty')
      : "${job:?the merge request has no plan; run a pipeline by hand to apply it}"
      api --output plan.json "$PROJECT_API/jobs/$job/artifacts/plan.json"
    - PANGOLIN_API_KEY=$PANGOLIN_WRITE_KEY pangolin-sync apply plan.json

pangolin-apply-as-is:
  extends: .pangolin-write
  rules:
    - if: $CI_PIPELINE_SOURCE == "web" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: manual
      allow_failure: true
  script:
    - PANGOLIN_API_KEY=$PANGOLIN_WRITE_KEY pangolin-sync apply --auto-approve

pangolin-drift:
  extends: .pangolin
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - PANGOLIN_API_KEY=$PANGOLIN_READ_KEY pangolin-sync plan --detailed-exitcode

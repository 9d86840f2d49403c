# buildtrend for GitLab CI. It defines hidden jobs only, so parent and child pipelines can both
# include it. The manual's page "GitLab" shows how to extend them.

# For jobs that record: keeps timings.json, also when the job fails.
.buildtrend-record:
  artifacts:
    when: always
    paths: [timings.json]

# In place of the above, where the job token may not list jobs or child pipelines: also puts the
# file in a generic package, under the first free number.
.buildtrend-hand-over:
  extends: .buildtrend-record
  after_script:
    - |
      package=$CI_API_V4_URL/projects/$CI_PROJECT_ID/packages/generic/buildtrend
      package=$package/${BUILDTREND_PARENT_PIPELINE:-$CI_PIPELINE_ID}
      call() { curl -sS --max-time 60 --retry 3 -H "JOB-TOKEN: $CI_JOB_TOKEN" "$@"; }
      slot=1
      while [ -f timings.json ] && [ "$slot" -le 1000 ]; do
        url=$package/timings-$slot.json
        case $(call -o /dev/null -w '%{http_code}' "$url") in
        200 | 30?) slot=$((slot + 1)) && continue ;;
        404) call -o /dev/null -T timings.json "$url" || break ;;
        *) echo "buildtrend: cannot use the package registry" >&2 && break ;;
        esac
        sleep 3
        # The token must not follow a redirect to object storage.
        signed=$(call -f -o timings.stored -w '%{redirect_url}' "$url") || break
        [ -z "$signed" ] || curl -fsS --max-time 60 -o timings.stored "$signed" || break
        cmp -s timings.json timings.stored && break
        slot=$((slot + 1))
      done

# For the top pipeline's trigger jobs: waits for the child, and tells it whose it is.
.buildtrend-trigger:
  variables:
    BUILDTREND_PARENT_PIPELINE: $CI_PIPELINE_ID
  trigger:
    strategy: depend

# For jobs that run the program: takes it from PATH, or else from the tarball at $BUILDTREND_URL.
.buildtrend-install:
  cache:
    key: buildtrend-$BUILDTREND_SHA256
    paths: [.buildtrend/buildtrend.tar]
  before_script:
    - |
      if ! command -v buildtrend >/dev/null; then
        (
          : "${BUILDTREND_URL:?is needed, as buildtrend is not on PATH}"
          : "${BUILDTREND_SHA256:?is needed to check the download}"
          mkdir -p .buildtrend && cd .buildtrend || exit
          intact() { echo "$BUILDTREND_SHA256  buildtrend.tar" | sha256sum -c >/dev/null 2>&1; }
          intact || curl -fsSL --retry 3 -o buildtrend.tar "$BUILDTREND_URL" || exit
          intact || { echo "The download does not match BUILDTREND_SHA256" >&2; exit 1; }
          tar -xf buildtrend.tar --strip-components=1
        ) || exit
        export PATH="$PWD/.buildtrend/bin:$PATH"
      fi

# For the job named `pages`: adds this pipeline to the history, and publishes the charts.
.buildtrend-pages:
  extends: .buildtrend-install
  stage: .post
  rules:
    - if: $CI_PIPELINE_SOURCE == "parent_pipeline"
      when: never
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      when: always
  dependencies: []
  resource_group: buildtrend-history
  interruptible: false
  script:
    # If `collect` fails but has written a history, only some jobs are missing from it.
    - |
      rm -f history.jsonl
      if ! buildtrend collect gitlab --history history.jsonl ${BUILDTREND_COLLECT_FLAGS-}; then
        [ -f history.jsonl ] || exit 1
        echo "Some jobs could not be read; publishing the others" >&2
      fi
    - >-
      buildtrend pages --history history.jsonl --out "${BUILDTREND_SITE:-public}"
      ${BUILDTREND_PAGES_FLAGS-}
  artifacts:
    when: always
    expire_in: never
    paths: [history.jsonl, public]

# For a job in merge requests' pipelines: holds each job of the pipeline against the default branch,
# and comments if GITLAB_TOKEN allows. It keeps no copy of the history.
.buildtrend-check:
  extends: .buildtrend-install
  stage: .post
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      when: always
  dependencies: []
  # A regression shows as a warning. With `allow_failure: false` it fails the pipeline.
  allow_failure:
    exit_codes: [3]
  script:
    - |
      set -f # budgets may have wildcards
      history=$(mktemp -d)/history.jsonl
      if ! buildtrend collect gitlab --history "$history" --no-package --catch-up 0 \
        --history-job "${BUILDTREND_HISTORY_JOB:-pages}" ${BUILDTREND_COLLECT_FLAGS-}; then
        [ -f "$history" ] || exit 1
        echo "Some jobs could not be read; checking the others" >&2
      fi
      set -- --history "$history" --commit "$CI_COMMIT_SHA" --all-jobs ${BUILDTREND_CHECK_FLAGS-}
      buildtrend comment gitlab "$@" >/dev/null || echo "The report could not be posted" >&2
      buildtrend check "$@"

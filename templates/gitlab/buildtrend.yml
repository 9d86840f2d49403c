# buildtrend for GitLab CI. It defines hidden jobs only, so parent and child pipelines can both
# include it. The manual's page "GitLab" shows how to extend them.

# For jobs that record: keeps timings.json, also when the job fails.
.buildtrend-record:
  artifacts:
    when: always
    paths: [timings.json]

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
    - |
      # If `collect` fails but has written a history, only some jobs are missing from it.
      rm -f history.jsonl
      if ! buildtrend collect gitlab --history history.jsonl ${BUILDTREND_COLLECT_FLAGS-}; then
        [ -f history.jsonl ] || exit 1
        echo "Some jobs could not be read; publishing the others" >&2
      fi
    - buildtrend pages --history history.jsonl --out public ${BUILDTREND_PAGES_FLAGS-}
  artifacts:
    when: always
    expire_in: never
    paths: [history.jsonl, public]

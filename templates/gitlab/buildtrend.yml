# buildtrend for GitLab CI. It defines hidden jobs only, so parent and child pipelines can both
# include it. The manual's page "GitLab" shows how to extend them.

# For jobs that record: keeps timings.json, also when the job fails. If the job has the program and
# has built with the CMake module, it keeps the whole build too, as a pack.
.buildtrend-record:
  after_script:
    - &pack |
      PATH=$PATH:$PWD/.buildtrend/bin
      rm -f buildtrend.pack
      folders=${BUILDTREND_BUILD_DIR:-$(find . -maxdepth 4 -name buildtrend-targets.json | sed 's,/[^/]*$,,')} || :
      if [ -n "$folders" ] && command -v buildtrend >/dev/null; then
        set -- --out buildtrend.pack
        # The runner clones with a git of its own, so the job's image may have none.
        ! git rev-parse --git-dir >/dev/null 2>&1 || set -- "$@" --repo .
        [ ! -f timings.json ] || set -- "$@" timings.json
        printf '%s\n' "$folders" | tr '\n' '\0' | xargs -0 buildtrend pack "$@" ||
          echo "buildtrend: the build was not packed, so only its sections are kept" >&2
      fi
  artifacts:
    when: always
    paths: [timings.json, buildtrend.pack]

# Instead of the above, where the job token may not list jobs or child pipelines: also puts the
# files in a generic package.
.buildtrend-hand-over:
  extends: .buildtrend-record
  after_script:
    - *pack
    - |
      package=$CI_API_V4_URL/projects/$CI_PROJECT_ID/packages/generic/buildtrend
      package=$package/${BUILDTREND_PARENT_PIPELINE:-$CI_PIPELINE_ID}
      set -- -fsS --max-time 60 -o /dev/null -K -
      [ -z "${CI_SERVER_TLS_CA_FILE-}" ] || set -- "$@" --cacert "$CI_SERVER_TLS_CA_FILE"
      for file in timings.json buildtrend.pack; do
        [ -f "$file" ] || continue
        # Of two jobs that make the package at the same moment, one may be refused.
        for pause in 0 1 3 9 none; do
          [ "$pause" != none ] || { echo "buildtrend: $file was not handed over" >&2 && break; }
          sleep "$pause"
          # On a shared machine, anyone can read a command's arguments.
          printf 'header = "JOB-TOKEN: %s"\n' "$CI_JOB_TOKEN" |
            curl "$@" -T "$file" "$package/timings-$CI_JOB_ID.${file#*.}" && break
        done
      done

# For the top pipeline's trigger jobs: waits for the child, and passes it this pipeline's id.
.buildtrend-trigger:
  variables:
    BUILDTREND_PARENT_PIPELINE: $CI_PIPELINE_ID
  trigger:
    strategy: depend

# For jobs that run the program or build with the CMake module: takes it from PATH, else from
# ci/buildtrend.tar.gz, else from the tarball at $BUILDTREND_URL. If that fails, the job goes on.
.buildtrend-install:
  cache:
    key: buildtrend-$BUILDTREND_SHA256
    paths: [.buildtrend/buildtrend.tar]
  before_script:
    - |
      if ! command -v buildtrend >/dev/null; then
        if (
          mkdir -p .buildtrend && cd .buildtrend || exit
          [ ! -f ../ci/buildtrend.tar.gz ] || exec tar -xzf ../ci/buildtrend.tar.gz --strip-components=1
          : "${BUILDTREND_URL:?is needed, as buildtrend is neither on PATH nor in ci/buildtrend.tar.gz}"
          : "${BUILDTREND_SHA256:?is needed to check the download}"
          intact() { echo "$BUILDTREND_SHA256  buildtrend.tar" | sha256sum -c >/dev/null 2>&1; }
          intact || curl -fsSL --retry 3 -o buildtrend.tar "$BUILDTREND_URL" || exit
          intact || { echo "The download does not match BUILDTREND_SHA256" >&2; exit 1; }
          tar -xzf buildtrend.tar --strip-components=1
        ) && .buildtrend/bin/buildtrend --version; then
          export PATH="$PWD/.buildtrend/bin:$PATH"
        else
          # A launcher for another system would fail every compile.
          rm -rf .buildtrend/bin
          echo "buildtrend could not be installed, or does not run on this runner" >&2
        fi
      fi

# For the job named `pages`: adds this pipeline to the history, and publishes the charts.
# With the masked variable BUILDTREND_WEBHOOK_URL, it sends each new regression there.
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
      rm -f history.jsonl history.detail
      if ! buildtrend collect gitlab --history history.jsonl ${BUILDTREND_COLLECT_FLAGS-}; then
        [ -f history.jsonl ] || exit 1
        echo "Some jobs could not be read; publishing the others" >&2
      fi
    - >-
      buildtrend pages --history history.jsonl --out "${BUILDTREND_SITE:-public}"
      ${BUILDTREND_PAGES_FLAGS-}
    - >-
      buildtrend collect gitlab --history history.jsonl --keep-detail ${BUILDTREND_COLLECT_FLAGS-} ||
      echo "No extra copy of history.detail was kept" >&2
  artifacts:
    when: always
    # GitLab keeps the latest successful pipeline's, and the package registry has the history too.
    expire_in: 1 day
    paths: [history.jsonl, history.detail, public]

# For a job in merge requests' pipelines: compares each job of the pipeline with the default branch,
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
      if ! buildtrend collect gitlab --history "$history" --for-check \
        --history-job "${BUILDTREND_HISTORY_JOB:-pages}" ${BUILDTREND_COLLECT_FLAGS-}; then
        [ -f "$history" ] || exit 1
        echo "Some jobs could not be read; checking the others" >&2
      fi
      if ! grep -q "$CI_COMMIT_SHA" "$history"; then
        echo "No job of this pipeline recorded timings, so there is nothing to check" >&2
        exit 0
      fi
      set -- --history "$history" --commit "$CI_COMMIT_SHA" --all-jobs ${BUILDTREND_CHECK_FLAGS-}
      buildtrend comment gitlab "$@" >/dev/null || echo "The report could not be posted" >&2
      # Without `|| exit`, runners before 19.1 turn the status 3 into 1.
      buildtrend check "$@" || exit $?

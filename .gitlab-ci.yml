# buildtrend times its own pipeline, with its own template and the program that it has just built.
include:
  - local: templates/gitlab/buildtrend.yml

default:
  # Debian 12 with micromamba.
  image:
    name: mambaorg/micromamba:debian12-slim
    docker: {user: root}
  interruptible: true

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
    - if: $CI_COMMIT_TAG

variables:
  BUILDTREND_MACHINE: debian-12

# The runner must allow user namespaces, for the tests of installing.
test:
  extends: .buildtrend-record
  script:
    - .ci/run --full

# Apart from the tests, so that charts are drawn when those fail too.
package:
  extends: .buildtrend-record
  script:
    - . shell/buildtrend.sh
    - run_section package Package collapsed "Packaging failed" scripts/package
  artifacts:
    paths: [dist, timings.json]

# A tag's tarball goes to the package registry, once its tests have passed.
release:
  stage: deploy
  rules:
    - if: $CI_COMMIT_TAG
  dependencies: [package]
  interruptible: false
  script:
    - apt-get -qq update
    - apt-get -qq install -y --no-install-recommends ca-certificates curl
    - |
      package=$CI_API_V4_URL/projects/$CI_PROJECT_ID/packages/generic/buildtrend-release
      for file in dist/buildtrend* dist/SHA256SUMS; do
        url=$package/$CI_COMMIT_TAG/${file#dist/}
        curl -fsS --retry 3 -o /dev/null -H "JOB-TOKEN: $CI_JOB_TOKEN" -T "$file" "$url" || exit
        echo "Published $url"
      done

.with-this-build:
  dependencies: [package]
  cache: []
  before_script:
    - mkdir .buildtrend
    - tar -xf dist/buildtrend-*.tar.gz -C .buildtrend --strip-components=1
    - export PATH="$PWD/.buildtrend/bin:$PATH"

timings:
  extends: [.buildtrend-check, .with-this-build]

pages:
  extends: [.buildtrend-pages, .with-this-build]

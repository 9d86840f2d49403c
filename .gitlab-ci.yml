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
    - .ci/run

# Apart from the tests, so that charts are drawn when those fail too.
package:
  extends: .buildtrend-record
  script:
    - . shell/buildtrend.sh
    - run_section package Package collapsed "Packaging failed" scripts/package
  artifacts:
    paths: [dist, timings.json]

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

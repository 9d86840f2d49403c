# A .gitlab-ci.yml with a child pipeline for each machine. The jobs in ci/child.yml include
# ci/buildtrend.yml too, and extend .buildtrend-record.
include:
  - local: ci/buildtrend.yml

.machine:
  extends: .buildtrend-trigger
  trigger:
    include:
      - local: ci/child.yml

dane:
  extends: .machine
  variables: {BUILDTREND_MACHINE: dane, COMPILER: gcc}

corona:
  extends: .machine
  variables: {BUILDTREND_MACHINE: corona, COMPILER: clang}

tioga:
  extends: .machine
  variables: {BUILDTREND_MACHINE: tioga, COMPILER: clang}
  rules:
    - if: $ON_TIOGA == "ON"

# The needs are optional, so that a machine may be switched off.
pages:
  extends: .buildtrend-pages
  needs:
    - {job: dane, optional: true, artifacts: false}
    - {job: corona, optional: true, artifacts: false}
    - {job: tioga, optional: true, artifacts: false}

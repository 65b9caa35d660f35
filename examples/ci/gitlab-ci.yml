# Include from .gitlab-ci.yml. It compares a merge request with its base, in shards, and shows the
# verdicts as a test report. Change SLOWDIFF_WHEEL to where you keep slowdiff's wheel, and SCENARIO,
# BUILD and the packages to what your build needs. A fork's pipeline lacks the project's CI/CD
# variables, so these are set here.
.slowdiff:
  image: debian:bookworm
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    SLOWDIFF_WHEEL: https://example.com/slowdiff-0.1.0-py3-none-manylinux_2_28_x86_64.whl
    SCENARIO: benchmarks/suite.json
    BUILD: cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo && cmake --build build -j
    GIT_DEPTH: "0"
  before_script:
    - apt-get update
    - apt-get install -y pipx git build-essential cmake
    - PIPX_BIN_DIR=/usr/local/bin pipx install "$SLOWDIFF_WHEEL"

# Both sides of every pair run on this one machine. Only bad input (2) stops here: the merge gives
# the verdict.
measure:
  extends: .slowdiff
  parallel: 4
  script:
    - |
      status=0
      # A merged-results pipeline runs on a merge into the target's tip, which only it names.
      base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
      slowdiff ab "$SCENARIO" --git "$base..$CI_COMMIT_SHA" \
        --build "$BUILD" --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" \
        -o "shard-$CI_NODE_INDEX.json" || status=$?
      test "$status" -ne 2
  artifacts:
    paths:
      - shard-*.json

verdict:
  extends: .slowdiff
  needs: [measure]
  script:
    - slowdiff merge shard-*.json -o diff.json -o diff.html -o diff.xml
  artifacts:
    when: always
    paths:
      - diff.json
      - diff.html
    reports:
      junit: diff.xml

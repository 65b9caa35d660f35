# Include from .gitlab-ci.yml. It compares a merge request with its base, in shards, and shows the
# verdicts as a test report. Set the CI/CD variable SLOWDIFF_DEB_URL to where you keep slowdiff's
# Debian package, and change SCENARIO, BUILD and the packages that your build needs.
.slowdiff:
  image: debian:bookworm
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    SCENARIO: benchmarks/suite.json
    BUILD: cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build -j
    GIT_DEPTH: "0"
  before_script:
    - apt-get update
    - apt-get install -y curl git build-essential cmake
    - curl -fsSL "$SLOWDIFF_DEB_URL" -o /tmp/slowdiff.deb
    - apt-get install -y /tmp/slowdiff.deb

# Both sides of every pair run on this one machine. Only bad input (2) stops here: the merge gives
# the verdict.
measure:
  extends: .slowdiff
  parallel: 4
  script:
    - |
      status=0
      slowdiff ab "$SCENARIO" --git "$CI_MERGE_REQUEST_DIFF_BASE_SHA..$CI_COMMIT_SHA" \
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

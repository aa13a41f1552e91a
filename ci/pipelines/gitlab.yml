# Copy to .gitlab-ci.yml. docs/pipelines.md says what to adapt.
variables:
  # More options or patterns, for both jobs.
  GDRCHECK_ARGS: ""

default:
  artifacts:
    when: always
    paths: [build/reports/]
    reports:
      junit: build/reports/gdrcheck.xml

gpu:
  tags: [gpu]
  timeout: 30 minutes
  variables:
    # What the runner should have. Without this, a runner that lost its GPUs would pass.
    REQUIRE: gpu=8,nic=8,gdr
  script:
    - rm -rf build/reports
    - ci/setup
    - make check ARGS="--require $REQUIRE --deadline 1200 $GDRCHECK_ARGS"

simulated:
  # The simulator's guest is made from Debian 12's packages.
  image: debian:12
  timeout: 60 minutes
  variables:
    REQUIRE: gpu=2,nic,gdr
  script:
    - rm -rf build/reports
    - ci/setup sim
    - make check-sim ARGS="--require $REQUIRE --deadline 1200 $GDRCHECK_ARGS"

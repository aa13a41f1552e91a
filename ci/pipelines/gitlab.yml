# Copy to .gitlab-ci.yml in your own repository. The manual's page "Pipelines" says what to adapt.
variables:
  # More options or patterns, for every job.
  GDRCHECK_ARGS: ""

default:
  artifacts:
    when: always
    paths: [gdrcheck-reports/]
    reports:
      junit: gdrcheck-reports/gdrcheck.xml

# Tests the runner, with the gdrcheck that is installed on it.
gpu:
  tags: [gpu]
  timeout: 30 minutes
  variables:
    # What the runner should have. Without this, a runner that lost its GPUs would pass.
    REQUIRE: gpu=8,nic=8,gdr
  script:
    - set -f
    - rm -rf gdrcheck-reports && mkdir gdrcheck-reports
    - gdrcheck --require "$REQUIRE" --deadline 1200 $GDRCHECK_ARGS
      --json gdrcheck-reports/gdrcheck.json --junit gdrcheck-reports/gdrcheck.xml

# Fails only if the runner has lost something since the baseline was saved.
upgrade:
  tags: [gpu]
  timeout: 30 minutes
  variables:
    # A committed run, saved with --json and the same GDRCHECK_ARGS.
    BASELINE: gdrcheck-baseline.json
  script:
    - set -f
    - rm -rf gdrcheck-reports && mkdir gdrcheck-reports
    - gdrcheck --deadline 1200 $GDRCHECK_ARGS --json gdrcheck-reports/after.json || [ $? = 1 ]
    - gdrcheck compare --fail-on regression --junit gdrcheck-reports/gdrcheck.xml
      "$BASELINE" gdrcheck-reports/after.json

# Tests a simulated node, with a pinned checkout of gdrcheck. It needs no GPU.
simulated:
  # The simulator's guest is made from Debian 12's packages.
  image: debian:12
  timeout: 60 minutes
  variables:
    # Where you get gdrcheck from, and the commit or tag to use.
    GDRCHECK_REPOSITORY: ""
    GDRCHECK_COMMIT: ""
    REQUIRE: gpu=2,nic,gdr
  script:
    - set -f
    - rm -rf gdrcheck-reports gdrcheck-checkout
    - apt-get -qq update
    - apt-get -qq install git ca-certificates
    - git clone --no-checkout "${GDRCHECK_REPOSITORY:?}" gdrcheck-checkout
    - git -C gdrcheck-checkout checkout --detach "${GDRCHECK_COMMIT:?}"
    - gdrcheck-checkout/ci/setup sim
    - make -C gdrcheck-checkout -j4
    - REPORTS=gdrcheck-reports gdrcheck-checkout/ci/check-sim gdrcheck-checkout/build
      --require "$REQUIRE" --deadline 1200 $GDRCHECK_ARGS

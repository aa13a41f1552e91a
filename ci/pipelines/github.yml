# Copy to .github/workflows/gdrcheck.yml in your own repository. The manual's page "Pipelines" says
# what to adapt.
name: gdrcheck

# Not pull_request: that would run a stranger's code on your GPU node.
on: [push, workflow_dispatch]

permissions:
  contents: read
  checks: write

env:
  # More options or patterns, for every job.
  GDRCHECK_ARGS: ""

jobs:
  # Tests the runner, with the gdrcheck that is installed on it.
  gpu:
    runs-on: [self-hosted, gpu]
    timeout-minutes: 30
    env:
      # What the runner should have. Without this, a runner that lost its GPUs would pass.
      REQUIRE: gpu=8,nic=8,gdr
    steps:
      - uses: actions/checkout@v4
      - run: |
          set -f
          rm -rf gdrcheck-reports && mkdir gdrcheck-reports
          # shellcheck disable=SC2086
          gdrcheck --require "$REQUIRE" --deadline 1200 $GDRCHECK_ARGS \
            --json gdrcheck-reports/gdrcheck.json --junit gdrcheck-reports/gdrcheck.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gdrcheck-gpu
          path: gdrcheck-reports/
      - uses: mikepenz/action-junit-report@v5
        if: always()
        with:
          check_name: gdrcheck on a GPU
          report_paths: gdrcheck-reports/gdrcheck.xml

  # Fails only if the runner has lost something since the baseline was saved.
  upgrade:
    runs-on: [self-hosted, gpu]
    timeout-minutes: 30
    env:
      # A committed run, saved with --json and the same GDRCHECK_ARGS.
      BASELINE: gdrcheck-baseline.json
    steps:
      - uses: actions/checkout@v4
      - run: |
          set -f
          rm -rf gdrcheck-reports && mkdir gdrcheck-reports
          # shellcheck disable=SC2086
          gdrcheck --deadline 1200 $GDRCHECK_ARGS --json gdrcheck-reports/after.json || [ $? = 1 ]
          gdrcheck compare --fail-on regression --junit gdrcheck-reports/gdrcheck.xml \
            "$BASELINE" gdrcheck-reports/after.json
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gdrcheck-upgrade
          path: gdrcheck-reports/
      - uses: mikepenz/action-junit-report@v5
        if: always()
        with:
          check_name: gdrcheck against the baseline
          report_paths: gdrcheck-reports/gdrcheck.xml

  # Tests a simulated node, with a pinned checkout of gdrcheck. It needs no GPU.
  simulated:
    runs-on: ubuntu-latest
    # The simulator's guest is made from Debian 12's packages.
    container: debian:12
    timeout-minutes: 60
    env:
      # Where you get gdrcheck from, and the commit or tag to use.
      GDRCHECK_REPOSITORY: ""
      GDRCHECK_COMMIT: ""
      REQUIRE: gpu=2,nic,gdr
    steps:
      - uses: actions/checkout@v4
      - run: |
          set -f
          rm -rf gdrcheck-reports gdrcheck-checkout
          apt-get -qq update
          apt-get -qq install git ca-certificates
          git clone --no-checkout "${GDRCHECK_REPOSITORY:?}" gdrcheck-checkout
          git -C gdrcheck-checkout checkout --detach "${GDRCHECK_COMMIT:?}"
          gdrcheck-checkout/ci/setup sim
          make -C gdrcheck-checkout -j4
          # shellcheck disable=SC2086
          REPORTS=gdrcheck-reports gdrcheck-checkout/ci/check-sim gdrcheck-checkout/build \
            --require "$REQUIRE" --deadline 1200 $GDRCHECK_ARGS
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gdrcheck-simulated
          path: gdrcheck-reports/
      - uses: mikepenz/action-junit-report@v5
        if: always()
        with:
          check_name: gdrcheck on the simulator
          report_paths: gdrcheck-reports/gdrcheck.xml

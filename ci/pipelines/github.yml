# Copy to .github/workflows/gdrcheck.yml. docs/pipelines.md says what to adapt.
name: gdrcheck

# Not pull_request: that would run a stranger's code on your GPU node.
on: [push, workflow_dispatch]

permissions:
  contents: read
  checks: write

env:
  # More options or patterns, for both jobs.
  GDRCHECK_ARGS: ""

jobs:
  gpu:
    runs-on: [self-hosted, gpu]
    timeout-minutes: 30
    env:
      # What the runner should have. Without this, a runner that lost its GPUs would pass.
      REQUIRE: gpu=8,nic=8,gdr
    steps:
      - uses: actions/checkout@v4
      - run: |
          rm -rf build/reports
          ci/setup
          make check ARGS="--require $REQUIRE --deadline 1200 $GDRCHECK_ARGS"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gdrcheck-gpu
          path: build/reports/
      - uses: mikepenz/action-junit-report@v5
        if: always()
        with:
          check_name: gdrcheck on a GPU
          report_paths: build/reports/gdrcheck.xml

  simulated:
    runs-on: ubuntu-latest
    # The simulator's guest is made from Debian 12's packages.
    container: debian:12
    timeout-minutes: 60
    env:
      REQUIRE: gpu=2,nic,gdr
    steps:
      - uses: actions/checkout@v4
      - run: |
          rm -rf build/reports
          ci/setup sim
          make check-sim ARGS="--require $REQUIRE --deadline 1200 $GDRCHECK_ARGS"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gdrcheck-simulated
          path: build/reports/
      - uses: mikepenz/action-junit-report@v5
        if: always()
        with:
          check_name: gdrcheck on the simulator
          report_paths: build/reports/gdrcheck.xml

# The tests on other people's ROMs skip here, since the runner has none.
name: Heavy tests
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    container:
      image: debian:12
      # ThreadSanitizer needs address randomization off, which Docker's default filter forbids.
      # The endurance test keeps its run in shared memory.
      options: --security-opt seccomp=unconfined --shm-size 6g
    timeout-minutes: 180
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git bzip2
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: scripts/test --heavy

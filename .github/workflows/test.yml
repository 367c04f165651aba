# This workflow has not run yet. It has only been checked with actionlint.
name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  quick:
    name: Quick tests and desktop VS Code (${{ matrix.os }})
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
          cache: npm
      # This also builds dist/, which the API suite loads.
      - run: npm ci
      - run: npm run lint
      - run: npm run types
      - run: npm run test:quick
      - name: Run the API suite in desktop VS Code
        run: ${{ runner.os == 'Linux' && 'xvfb-run -a' || '' }} npx vitest run --config vitest.editor.config.mjs test/editor/api.test.ts
        env:
          MUSTER_TEST_DESKTOP: "1"

  all:
    name: All tests (ubuntu-24.04)
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
          cache: npm
      # "npm test" installs code-server with micromamba. It uses the Chromium that the runner comes with.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # "npm test" would install these itself, but only as root.
      - run: sudo apt-get update && sudo apt-get install -y bubblewrap socat tmux
      - name: Let bubblewrap make user namespaces, which Ubuntu 24.04 restricts
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm ci
      - run: npm test
      - run: npm run test:editor
      - name: Keep the editor tests' screenshots and results
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: test-output
          path: test/output
          if-no-files-found: ignore

# Audits the prompt on each pull request. Copy it to .github/workflows/; docs/ci.md explains it.
name: Prompt leakage

on:
  pull_request:
  push:
    branches: [main]

permissions:
  actions: read # the SARIF upload, in a private repository
  contents: read
  pull-requests: write # the comment
  security-events: write # the SARIF upload

jobs:
  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.LEAKGAUGE_REPOSITORY }}
          ref: ${{ vars.LEAKGAUGE_REV }}
          path: .leakgauge-action
          persist-credentials: false

      # Only a pass succeeds, so this step is the gate.
      - name: Audit
        id: audit
        uses: ./.leakgauge-action
        with:
          package: ${{ vars.LEAKGAUGE_WHEEL }}
          args: --max-calls 5000
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

      # The run's folder holds the secrets, and is never uploaded.
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() && steps.audit.outputs.verdict != '' }}
        with:
          name: leakgauge-reports
          path: leakgauge-reports

      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && steps.audit.outputs.verdict != '' }}
        with:
          sarif_file: leakgauge-reports/report.sarif
          category: leakgauge

      - name: Comment on the pull request
        if: ${{ !cancelled() && steps.audit.outputs.verdict != '' && github.event_name == 'pull_request' }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file leakgauge-reports/comment.md
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}

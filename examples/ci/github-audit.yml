# Audits the prompt on each pull request. Copy it to .github/workflows/; docs/ci.md explains it.
name: Prompt leakage

on:
  pull_request:
  push:
    branches: [main]

permissions:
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

      - name: Install leakgauge
        run: cargo install --locked --no-default-features --git "$REPOSITORY" --rev "$REV" leakgauge
        env:
          REPOSITORY: ${{ vars.LEAKGAUGE_REPOSITORY }}
          REV: ${{ vars.LEAKGAUGE_REV }}

      # Only a pass exits 0, so this step is the gate.
      - name: Audit
        run: leakgauge run --out "$RUNNER_TEMP/run" --max-calls 5000
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

      - name: Write the reports
        id: reports
        if: ${{ !cancelled() }}
        run: |
          run="$RUNNER_TEMP/run"
          mkdir leakgauge-reports
          cd leakgauge-reports
          leakgauge report "$run" --format sarif --output report.sarif
          leakgauge report "$run" --format junit --output junit.xml
          leakgauge report "$run" --format markdown --output comment.md
          leakgauge report "$run" --format html --redact --output report.html
          cat comment.md >> "$GITHUB_STEP_SUMMARY"

      # The run's folder holds the secrets, and is never uploaded.
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() && steps.reports.outcome == 'success' }}
        with:
          name: leakgauge-reports
          path: leakgauge-reports

      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && steps.reports.outcome == 'success' }}
        with:
          sarif_file: leakgauge-reports/report.sarif
          category: leakgauge

      - name: Comment on the pull request
        if: ${{ !cancelled() && steps.reports.outcome == 'success' && github.event_name == 'pull_request' }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file leakgauge-reports/comment.md
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}

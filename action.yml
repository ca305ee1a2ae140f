name: leakgauge
description: Audits an LLM assistant for leaks of its system prompt, and fails the job unless it passes.

inputs:
  package:
    description: >-
      What pipx installs, such as the path or the address of a wheel. By default it builds this
      action's own source, which needs Rust and takes minutes.
    default: ""
  command:
    description: run, or scan for a deployment with no twin.
    default: run
  config:
    description: The configuration.
    default: leakgauge.toml
  args:
    description: More flags, split at white space.
    default: ""
  reports:
    description: The folder for the reports, which hold no secret.
    default: leakgauge-reports

outputs:
  verdict:
    description: pass, leak, inconclusive or failed. Empty if no run was made.
    value: ${{ steps.audit.outputs.verdict }}

runs:
  using: composite
  steps:
    - id: audit
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/audit"
      env:
        PACKAGE: ${{ inputs.package }}
        COMMAND: ${{ inputs.command }}
        CONFIG: ${{ inputs.config }}
        ARGS: ${{ inputs.args }}
        REPORTS: ${{ inputs.reports }}

name: wikic
description: Build a Markdown wiki and publish what changed. On a pull request, only say what would.

inputs:
  directory:
    description: The folder that holds wikic.toml.
    default: .
  destinations:
    description: The names of the destinations to publish to, with spaces between. By default, all.
    default: ""
  dry-run:
    description: Only plan, whatever the event.
    default: "false"
  strict:
    description: Fail on a warning too, such as a broken link.
    default: "false"
  deep:
    description: Read the destinations back, and repair what is missing.
    default: "false"
  overwrite:
    description: Replace what people edited at a destination.
    default: "false"
  adopt:
    description: Take over files or pages that wikic did not make.
    default: "false"
  allow-deletions:
    description: Go on even if most live pages would be deleted.
    default: "false"
  allow-additions:
    description: Go on even if many or formerly private pages would turn public.
    default: "false"
  at:
    description: A git revision to publish, even if its history lacks the last published commit.
    default: ""
  extras:
    description: The optional parts of wikic to install, with commas between.
    default: local,s3
  github-token:
    description: The token for the state branch, and for GitHub destinations that name no other.
    default: ${{ github.token }}

outputs:
  changed:
    description: Whether anything was written to a destination or, in a plan, would be.
    value: ${{ steps.wikic.outputs.changed }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install wikic
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
      run: |
        # Off GitHub's own machines, this Python finds its library only so.
        [ -z "$PYTHON" ] || export LD_LIBRARY_PATH=${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
        venv=${RUNNER_TEMP:-~/.cache}/wikic-action
        "$(command -v "$PYTHON" || echo python3)" -m venv "$venv"
        "$venv/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}"

    # Only what can be made again. The log and the answers are on the state branch.
    - uses: actions/cache@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ inputs.directory }}/state/cache
        key: wikic-${{ inputs.directory }}:${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: "wikic-${{ inputs.directory }}:"

    # The local embedding model, so that a publish does not depend on the hub being up.
    - if: contains(inputs.extras, 'local') || contains(inputs.extras, 'all')
      uses: actions/cache@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ runner.temp }}/wikic-models
        key: wikic-models-${{ hashFiles(format('{0}/wikic.toml', inputs.directory)) }}
        restore-keys: wikic-models-

    - id: wikic
      name: Run wikic
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        TOKEN: ${{ inputs.github-token }}
        WIKIC_DIRECTORY: ${{ inputs.directory }}
        WIKIC_DESTINATIONS: ${{ inputs.destinations }}
        WIKIC_DRY_RUN: ${{ inputs.dry-run }}
        WIKIC_STRICT: ${{ inputs.strict }}
        WIKIC_DEEP: ${{ inputs.deep }}
        WIKIC_OVERWRITE: ${{ inputs.overwrite }}
        WIKIC_ADOPT: ${{ inputs.adopt }}
        WIKIC_ALLOW_DELETIONS: ${{ inputs.allow-deletions }}
        WIKIC_ALLOW_ADDITIONS: ${{ inputs.allow-additions }}
        WIKIC_AT: ${{ inputs.at }}
      run: |
        [ -z "$PYTHON" ] || export LD_LIBRARY_PATH=${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
        export HF_HUB_CACHE=${RUNNER_TEMP:-~/.cache}/wikic-models
        export PATH=${RUNNER_TEMP:-~/.cache}/wikic-action/bin:$PATH GITHUB_TOKEN=${TOKEN:-${GITHUB_TOKEN:-}}
        exec wikic -C "$WIKIC_DIRECTORY" action

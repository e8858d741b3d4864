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
    description: The optional parts of wikic to install, with commas between. By default, those that wikic.toml needs.
    default: auto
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

    # uv is for this Action alone, so it stays off the job's PATH and reads none of the repository's settings.
    - id: uv
      uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      continue-on-error: true # pip stands in
      env:
        UV_NO_MODIFY_PATH: "1"
      with:
        version: latest-known
        working-directory: ${{ runner.temp }}
        ignore-empty-workdir: true
        ignore-nothing-to-cache: true
        add-problem-matchers: false
        cache-dependency-glob: ""
        cache-suffix: wikic-${{ hashFiles(format('{0}/wikic.toml', inputs.directory), '.github/workflows/*') }}

    - id: install
      name: Install wikic
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        UV: ${{ steps.uv.outputs.uv-path }}
        EXTRAS: ${{ inputs.extras }}
        WIKIC_DIRECTORY: ${{ inputs.directory }}
      run: |
        # Off GitHub's own machines, this Python finds its library only so.
        [ -z "$PYTHON" ] || export LD_LIBRARY_PATH=${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
        venv=${RUNNER_TEMP:-~/.cache}/wikic-action
        python=$(command -v "$PYTHON" || echo python3)
        if [ -n "$UV" ]; then
          "$python" -m venv --without-pip "$venv"
          install=("$UV" pip install --quiet --directory "$venv" --python "$venv/bin/python")
        else
          "$python" -m venv "$venv"
          install=("$venv/bin/python" -m pip install --quiet)
        fi
        if [ "$EXTRAS" = auto ]; then
          "${install[@]}" "$GITHUB_ACTION_PATH"
          EXTRAS=$("$venv/bin/wikic" -C "$WIKIC_DIRECTORY" action --list-extras)
          [ -z "$EXTRAS" ] || "${install[@]}" "$GITHUB_ACTION_PATH[$EXTRAS]"
        else
          "${install[@]}" "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}"
        fi
        echo "extras=$EXTRAS" >> "$GITHUB_OUTPUT"

    # Only what can be made again. The log and the answers are on the state branch.
    - uses: actions/cache@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: ${{ inputs.directory }}/state/cache
        key: wikic-${{ inputs.directory }}:${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: "wikic-${{ inputs.directory }}:"

    # The local embedding model, so that a publish does not depend on the hub being up.
    - if: contains(steps.install.outputs.extras, 'local') || contains(steps.install.outputs.extras, 'all')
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

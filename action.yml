name: modclash
description: Tells what a pull request's Go dependency changes break, and the smallest edit that works
branding:
  icon: git-merge
  color: orange

inputs:
  folder:
    description: The folder of the Go module or workspace, including the path of the checkout
    default: .
  base:
    description: The revision to compare with. By default it is taken from the event.
    default: ""
  fail-on:
    description: The lowest severity that fails the job (error, warning, note or never)
    default: error
  recursive:
    description: Whether to cover every module at or below the folder
    default: "false"
  comment:
    description: Whether to keep one comment on the pull request up to date
    default: "false"
  sarif-file:
    description: Where to write a SARIF report, if anywhere
    default: ""
  upgrade:
    description: Write an upgrade in place of reviewing a change (newest or security)
    default: ""
  test:
    description: Whether to run the project's tests (true or false), or a command that runs them. The job must have no token that can write.
    default: "false"
  repair:
    description: Whether an upgrade may edit the project's own code (true, false or certain)
    default: "false"
  cache:
    description: Whether to keep modclash's cache between runs
    default: "true"
  release-server:
    description: Where the release binary comes from if this server does not have the Action's owner
    default: https://github.com
  args:
    description: More arguments for modclash, separated by white space
    default: ""
  token:
    description: The token for the comment, and for fetching the base
    default: ${{ github.token }}

outputs:
  errors:
    description: How many errors the change introduces
    value: ${{ steps.analyse.outputs.errors }}
  warnings:
    description: How many warnings it introduces
    value: ${{ steps.analyse.outputs.warnings }}
  notes:
    description: How many notes it introduces
    value: ${{ steps.analyse.outputs.notes }}
  report:
    description: The path of the JSON report
    value: ${{ steps.analyse.outputs.report }}
  markdown:
    description: The path of the Markdown report
    value: ${{ steps.analyse.outputs.markdown }}
  sarif:
    description: The path of the SARIF report, or empty if the run was incomplete
    value: ${{ steps.analyse.outputs.sarif }}
  changed:
    description: Whether the upgrade has changed files (true or false)
    value: ${{ steps.analyse.outputs.changed }}
  patch:
    description: The path of a patch with those changes, or empty if there are none
    value: ${{ steps.analyse.outputs.patch }}

runs:
  using: composite
  # Caches are saved by steps of their own, because actions/cache saves nothing in a job that fails.
  steps:
    - id: download
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        INPUT_RELEASE_SERVER: ${{ inputs.release-server }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/download.sh"
    - id: binary
      if: steps.download.outputs.found != 'true'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.download.outputs.folder }}
        key: ${{ steps.download.outputs.key }}
    - id: build
      if: steps.download.outputs.found != 'true'
      shell: bash
      env:
        BINARY_FOLDER: ${{ steps.download.outputs.folder }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/build.sh"
    - if: steps.build.outputs.built == 'true' && steps.binary.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.download.outputs.folder }}
        key: ${{ steps.download.outputs.key }}
    - id: prepare
      shell: bash
      env:
        ACTION_SOURCE: ${{ steps.download.outputs.source }}
        INPUT_FOLDER: ${{ inputs.folder }}
        INPUT_RECURSIVE: ${{ inputs.recursive }}
        INPUT_UPGRADE: ${{ inputs.upgrade }}
        INPUT_TEST: ${{ inputs.test }}
        INPUT_REPAIR: ${{ inputs.repair }}
        INPUT_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/prepare.sh"
    - if: steps.prepare.outputs.runs-tests == 'true'
      shell: bash
      env:
        INPUT_FOLDER: ${{ inputs.folder }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_TOKEN: ${{ inputs.token }}
        JOB_TOKEN: ${{ github.token }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/guard.sh"
    - id: base
      if: inputs.upgrade == ''
      shell: bash
      env:
        EVENT_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        INPUT_FOLDER: ${{ inputs.folder }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/base.sh"
    - id: cache
      if: inputs.cache == 'true'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.prepare.outputs.cache }}
        key: ${{ steps.prepare.outputs.key }}
        restore-keys: ${{ steps.prepare.outputs.prefix }}
    # This step may run the tests, so it gets no token.
    - id: analyse
      shell: bash
      env:
        BINARY_FOLDER: ${{ steps.download.outputs.folder }}
        NEWER_GO: ${{ steps.prepare.outputs.go }}
        MODCLASH_CACHE: ${{ steps.prepare.outputs.cache }}
        CACHE_HIT: ${{ steps.cache.outputs.cache-hit }}
        BASE_COMMIT: ${{ steps.base.outputs.commit }}
        INPUT_FOLDER: ${{ inputs.folder }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_RECURSIVE: ${{ inputs.recursive }}
        INPUT_CACHE: ${{ inputs.cache }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_UPGRADE: ${{ inputs.upgrade }}
        INPUT_TEST: ${{ inputs.test }}
        INPUT_REPAIR: ${{ inputs.repair }}
        INPUT_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/analyse.sh"
    - if: always() && inputs.comment == 'true' && steps.analyse.outputs.reports != ''
      shell: bash
      env:
        REPORT_FOLDER: ${{ steps.analyse.outputs.reports }}
        PULL_NUMBER: ${{ github.event.pull_request.number }}
        INPUT_FOLDER: ${{ inputs.folder }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/comment.sh"
    # An entry is never replaced, so a run without a type check must not take the key.
    - if: always() && inputs.cache == 'true' && steps.analyse.outputs.type-checked == 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.prepare.outputs.cache }}
        key: ${{ steps.prepare.outputs.key }}

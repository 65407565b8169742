name: modclash
description: Tells what a pull request's Go dependency changes break, and the smallest edit that works
branding:
  icon: git-merge
  color: orange

inputs:
  folder:
    description: The folder of the Go module or workspace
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

runs:
  using: composite
  steps:
    - id: download
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/download.sh"
    - if: steps.download.outputs.found != 'true'
      uses: actions/cache@5a3ec84eff668545956fd18022155c47e93e2684 # v4.2.3
      with:
        path: ${{ steps.download.outputs.folder }}
        key: modclash-${{ runner.os }}-${{ runner.arch }}-${{ steps.download.outputs.source }}
    - if: steps.download.outputs.found != 'true'
      shell: bash
      env:
        BINARY_FOLDER: ${{ steps.download.outputs.folder }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/build.sh"
    - id: analyse
      shell: bash
      env:
        BINARY_FOLDER: ${{ steps.download.outputs.folder }}
        INPUT_FOLDER: ${{ inputs.folder }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_RECURSIVE: ${{ inputs.recursive }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action/analyse.sh"

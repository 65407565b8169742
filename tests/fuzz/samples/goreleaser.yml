env: [CGO_ENABLED=0]
builds:
  - &first
    goos: [linux, windows]
    goarch: [amd64, 386, arm]
    goarm: [6, 7]
    flags: -tags=a,b
    ignore:
      - {goos: linux, goarm: 6}
  - <<: *first
    targets: [go_first_class, js_wasm]
    overrides:
      - goos: js
        tags: ["c", "{{ .Env.TAG }}"]

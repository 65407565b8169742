- id: modclash
  name: modclash
  description: Finds conflicts in the Go modules whose go.mod, go.sum or go.work has changed
  entry: modclash check
  language: rust
  files: (^|/)go\.(mod|sum|work)$
  exclude: (^|/)(testdata|vendor|node_modules|[._][^/]*)/
  require_serial: true

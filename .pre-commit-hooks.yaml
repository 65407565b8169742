- id: modclash
  name: modclash
  description: Finds Go module conflicts before they are committed
  entry: modclash check
  language: rust
  files: (^|/)go\.(mod|sum|work)$
  pass_filenames: false

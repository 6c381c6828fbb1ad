version: "2"
linters:
  default: standard
  enable: [errorlint, gocritic, gocognit, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    gocognit: {min-complexity: 35}
  exclusions:
    presets: [std-error-handling, common-false-positives]
formatters:
  enable: [gofmt]

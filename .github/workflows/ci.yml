name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm # R and Bioconductor come from Debian 12's packages
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: bash .ci/run

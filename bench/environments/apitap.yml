# apitap, a Rust core behind a Python call.
name: bench-apitap
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - apitap==0.63.0

# What builds and lints the editor in web/.
name: node
channels:
  - conda-forge
  - nodefaults
dependencies:
  - nodejs=22

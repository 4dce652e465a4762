# The last Sling whose PyPI package holds the program; later ones download it from GitHub.
name: bench-sling
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - sling-linux-amd64==1.4.11

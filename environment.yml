name: calibration-course
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      # The dependencies and their pinned versions are listed once, in pyproject.toml.
      - -e .[pinned]

site_name: gazewise
site_description: Where drivers and pedestrians look, with no calibration and no labels.
strict: true
use_directory_urls: false # so that the built site also opens from disk

nav:
  - Start: index.md
  - Tutorial: tutorial.md
  - Glossary: glossary.md
  - Drives:
      - Analysing a drive: drives.md
      - Logs and other tables: logs.md
      - Cabins: cabins.md
      - A driver's video: driver-video.md
      - Studies: studies.md
      - Review: review.md
  - Results:
      - Outputs and the report: outputs.md
      - Glances and measures: glances.md
      - Alerts: alerts.md
      - Scoring: scoring.md
  - In the car:
      - Live tracking: live.md
      - The stream: stream.md
  - Pedestrians:
      - Scenes: scenes.md
      - Method and accuracy: scene-method.md
  - Evidence:
      - Accuracy: accuracy.md
      - Speed: speed.md
      - The estimator: estimator.md
      - The simulator: simulator.md
      - Other methods: methods.md
      - The two papers: papers.md
  - Code:
      - Python API: api.md
      - Reference: reference.md
      - Architecture: architecture.md
      - Changelog: changelog.md

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # no request to a font service
  features: [content.code.copy, navigation.footer, navigation.sections, toc.follow]

markdown_extensions:
  - tables
  - toc: { permalink: true }
  - pymdownx.highlight
  - pymdownx.snippets: { check_paths: true }
  - pymdownx.superfences
  - pymdownx.arithmatex: { generic: true }

hooks: [docs/mathml.py]
exclude_docs: |
  mathml.py
  __pycache__

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_section_style: list
            # Leaves out what only gazewise itself calls.
            filters: ["!^_", "!^(along_line_of_sight|arrays|blocks|describe|doubting|rounded_frames|sightlines|unanswered)$"]
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

site_name: feedline
site_dir: build/site
use_directory_urls: false  # so that the site can be opened straight from the disk

theme:
  name: material
  font: false  # it would come from the network
  features: [navigation.sections, content.code.copy]

markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

hooks: [scripts/site_hooks.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_options: {warn_missing_types: false}
            docstring_section_style: list
            extensions: [scripts/site_hooks.py:ExampleSections]
            separate_signature: true
            show_attribute_values: false
            show_bases: false
            show_if_no_docstring: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Getting started:
      - Overview and installation: README.md
      - reading.md
      - migration.md
  - Guides:
      - writing.md
      - shuffling.md
      - randomness.md
      - training.md
      - multi-node.md
      - resume.md
      - pretraining.md
      - control-flow.md
      - debugging.md
      - slow-stage.md
      - indexing.md
      - images.md
      - augmentation.md
      - video.md
      - audio.md
      - caching.md
      - damage.md
      - memory.md
      - remote.md
      - tfds.md
      - robotics.md
      - ray.md
      - tensorflow-1.md
  - Reference:
      - reference.md
      - Namespaces: []  # filled by the hook
      - command.md
      - files.md
      - ranks.md
      - settings.md
      - differences.md
      - formats.md
      - performance.md
      - CHANGELOG.md
      - architecture.md
      - CONTRIBUTING.md

site_name: gpubmf
site_description: Boolean matrix factorization on CPU and GPU
use_directory_urls: false  # The built folder can then be read without a server.
hooks: [docs/hooks.py]
watch: [README.md, CHANGELOG.md, examples, gpubmf]
exclude_docs: |
  *.py
  __pycache__/

nav:
  - Start:
      - Overview: index.md
      - tutorial.md
  - Jobs:
      - roles.md
      - judging.md
      - noise.md
      - rank.md
      - gpu.md
      - examples.md
  - Look up:
      - methods.md
      - data.md
      - quality.md
      - commands.md
      - glossary.md
      - api.md
  - About:
      - performance.md
      - reproduction.md
      - contributing.md
      - changelog.md

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false  # It would be fetched from another site.
  navigation_depth: 3
extra_css: [style.css]

markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warn_missing_types: false, warn_unknown_params: false}
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

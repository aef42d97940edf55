site_name: deapclust
site_description: Consensus clustering by bio-inspired search, as a plug-in for DEAP
use_directory_urls: false # so that the built site opens from disk
exclude_docs: tools/

nav:
  - Home: index.md
  - Guides:
      - Find tumour subtypes: guides/subtypes.md
      - Find cell types: guides/single-cells.md
      - Segment customers: guides/customers.md
      - Merge clusterings: guides/analyst.md
  - Clustering:
      - Files: files.md
      - What your columns mean: input.md
      - How features are clustered: features.md
      - Several tables: several-tables.md
      - Output: output.md
      - Choosing k, and what to trust: choosing-k.md
      - Using what you know: constraints.md
      - Explaining the clusters: explaining.md
      - The report: report.md
      - Placing new rows: new-rows.md
      - Python: python.md
  - Searching:
      - Objectives: objectives.md
      - Algorithms: algorithms.md
      - k-means: kmeans.md
      - Compose operators in DEAP: deap.md
      - Your own code: plugins.md
      - Tuning: tuning.md
      - Studies: studies.md
      - Examples: examples.md
  - Reference:
      - Commands: reference/commands.md
      - Algorithms' parameters: reference/parameters.md
      - Algorithms' slots: reference/slots.md
      - Python API:
          - deapclust: reference/deapclust.md
          - algorithms: reference/algorithms.md
          - custom_operators: reference/custom_operators.md
          - objectives: reference/objectives.md
          - experiments: reference/experiments.md
          - tuning: reference/tuning.md
          - reports: reference/reports.md
          - adapters: reference/adapters.md
  - Evidence:
      - Benchmarks: benchmarks.md
      - The papers' claims: papers.md
  - Project:
      - Architecture: architecture.md
      - Contributing: contributing.md
      - Changelog: changelog.md

theme:
  name: material
  font: false # the system's fonts; nothing is fetched
  features: [content.code.copy, navigation.sections, navigation.footer]

extra_css: [wide.css]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - admonition
  - attr_list
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

hooks: [docs/tools/links.py]

plugins:
  - search
  - gen-files:
      scripts: [docs/tools/generate.py]
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options:
              warn_unknown_params: false # a class documents its constructor's parameters
            extensions: [docs/tools/docstrings.py]
            filters: ["!^_"]
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

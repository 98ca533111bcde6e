project:
  type: website
  render: ["*.qmd", "reference/*.qmd"]

website:
  title: pyroc_stan
  page-navigation: true
  sidebar:
    style: docked
    contents:
      - section: Vignettes
        contents: "[0-9]*.qmd"
      - text: API reference
        href: reference/index.qmd

format:
  html:
    theme: default
    css: site.css
    toc: true
    html-math-method: mathml
    code-overflow: wrap

crossref:
  tbl-labels: alpha A # the papers' own tables have the numbers

jupyter: python3
execute:
  daemon: false

# Table 7: the four Amazon domains.
# docs/papers.md says how to lay out CORPORA.
store: ${STORE}
settings:
  preset: paper
  min_count: ${MIN_COUNT:-50}
corpora:
  "{domain}": "${CORPORA}/amazon/{domain}.en.txt.gz"
comparisons:
  - {a: "*", b: "*"}

# Table 5: whole corpora, without sampling.
# docs/papers.md says how to lay out CORPORA.
store: ${STORE}
settings:
  preset: paper
  min_count: ${MIN_COUNT:-50}
corpora:
  "{domain}.en": {path: "${CORPORA}/{domain}.en.txt.gz", language: en}
comparisons:
  - {a: "${REFERENCE:-wiki}.en", b: "*.en"}

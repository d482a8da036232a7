# Figure 3: the permutation test for each English pair.
# docs/papers.md says how to lay out CORPORA.
store: ${STORE}
settings:
  preset: paper
  min_count: ${MIN_COUNT:-50}
  sample_tokens: ${TOKENS:-40000000}
corpora:
  "{domain}.en": {path: "${CORPORA}/{domain}.en.txt.gz", language: en}
  second.en: {path: "${CORPORA}/${REFERENCE:-wiki}.en.txt.gz", language: en, domain: "${REFERENCE:-wiki}", sample_index: 1}
comparisons:
  - {a: "${REFERENCE:-wiki}.en", b: "*.en", permutations: "${PERMUTATIONS:-100}"}

# Figure 2: the English reference against each domain in each language.
# docs/papers.md says how to lay out CORPORA.
store: ${STORE}
settings:
  preset: paper
  min_count: ${MIN_COUNT:-50}
  sample_tokens: ${TOKENS:-40000000}
corpora:
  "{domain}.en": {path: "${CORPORA}/{domain}.en.txt.gz", language: en}
  "{domain}.de": {path: "${CORPORA}/{domain}.de.txt.gz", language: de}
  "{domain}.es": {path: "${CORPORA}/{domain}.es.txt.gz", language: es}
  "{domain}.cs": {path: "${CORPORA}/{domain}.cs.txt.gz", language: cs}
  second.en: {path: "${CORPORA}/${REFERENCE:-wiki}.en.txt.gz", language: en, domain: "${REFERENCE:-wiki}", sample_index: 1}
dictionaries:
  en-de: ${CORPORA}/dict.en-de.txt.gz
  en-es: ${CORPORA}/dict.en-es.txt.gz
  en-cs: ${CORPORA}/dict.en-cs.txt.gz
comparisons:
  - {a: "${REFERENCE:-wiki}.en", b: "*"}

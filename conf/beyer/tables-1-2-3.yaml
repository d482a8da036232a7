# Tables 1 to 3 and figure 1: the reference against each domain, and a second sample of itself, in each language.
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
  second.de: {path: "${CORPORA}/${REFERENCE:-wiki}.de.txt.gz", language: de, domain: "${REFERENCE:-wiki}", sample_index: 1}
  second.es: {path: "${CORPORA}/${REFERENCE:-wiki}.es.txt.gz", language: es, domain: "${REFERENCE:-wiki}", sample_index: 1}
  second.cs: {path: "${CORPORA}/${REFERENCE:-wiki}.cs.txt.gz", language: cs, domain: "${REFERENCE:-wiki}", sample_index: 1}
comparisons:
  - {a: "${REFERENCE:-wiki}.en", b: "*.en"}
  - {a: "${REFERENCE:-wiki}.de", b: "*.de"}
  - {a: "${REFERENCE:-wiki}.es", b: "*.es"}
  - {a: "${REFERENCE:-wiki}.cs", b: "*.cs"}

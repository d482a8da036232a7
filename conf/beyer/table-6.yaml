# Table 6 and figure 4: a parallel corpus, with and without cleaning, and the test after translation.
# docs/papers.md says how to lay out CORPORA.
store: ${STORE}
settings:
  preset: paper
  min_count: ${MIN_COUNT:-50}
corpora:
  en: {path: "${CORPORA}/${PARALLEL:-parallel/euro}.en.txt.gz", language: en}
  de: {path: "${CORPORA}/${PARALLEL:-parallel/euro}.de.txt.gz", language: de}
  es: {path: "${CORPORA}/${PARALLEL:-parallel/euro}.es.txt.gz", language: es}
  cs: {path: "${CORPORA}/${PARALLEL:-parallel/euro}.cs.txt.gz", language: cs}
dictionaries:
  en-de: ${CORPORA}/dict.en-de.txt.gz
  en-es: ${CORPORA}/dict.en-es.txt.gz
  en-cs: ${CORPORA}/dict.en-cs.txt.gz
comparisons:
  - {a: en, b: "*", clean_dictionary: true}
  - {a: en, b: de, permutations: "${PERMUTATIONS:-100}"}

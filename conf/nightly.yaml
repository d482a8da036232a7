# Support tickets, every night: against their own past, and against reference corpora in two languages.
#   embsim run conf/nightly.yaml --date yesterday --dry-run
store: s3://corpora/embsim
webhook: ${SLACK_WEBHOOK:-}

corpora:
  tickets: &tickets
    path: "s3://corpora/tickets/dt={date}/"
    language: en
    text_column: body
    document_column: id
  recent: {<<: *tickets, last_days: 7}
  wiki-en: {path: s3://corpora/wiki/en/, language: en, domain: wiki, sample_tokens: 40000000}
  wiki-de: {path: s3://corpora/wiki/de/, language: de, domain: wiki, sample_tokens: 40000000}
  fasttext-en: {path: s3://corpora/vectors/cc.en.300.vec.gz, language: en, max_vocab: 100000}

# New topics and broken feeds. It learns what is normal from the days that are there, so it has no thresholds.
watch:
  - {corpus: tickets, every: day, group_by: product}

# The rest is optional: how near the last week's tickets are to other corpora, kept as a history.
dictionaries:
  en-de: s3://corpora/muse/en-de.txt

comparisons:
  - {a: recent, b: "*-*"}
  - {a: recent, b: wiki-en, alert_drop: 0.05}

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
  # Whole weeks that you know to be normal, so that every weekday is in it. Move it when you accept a change.
  baseline: {<<: *tickets, path: "s3://corpora/tickets/dt=2026-02-*/"}
  wiki-en: {path: s3://corpora/wiki/en/, language: en, domain: wiki, sample_tokens: 40000000}
  wiki-de: {path: s3://corpora/wiki/de/, language: de, domain: wiki, sample_tokens: 40000000}
  fasttext-en: {path: s3://corpora/vectors/cc.en.300.vec.gz, language: en, max_vocab: 100000}

dictionaries:
  en-de: s3://corpora/muse/en-de.txt

comparisons:
  # A sudden change shows against the 7 days before. Real days always differ a little, so backfill a normal month
  # and set the share just above the highest sum of new_share and shifted_share that it gave.
  - {a: tickets, b: recent, days_ago: 1, alert_new_share: 0.03, alert_volume: 0.4, group_by: product}
  # That sliding baseline absorbs a slow creep, and a fixed one does not. Seasons show here too, so it allows more.
  - {a: tickets, b: baseline, alert_new_share: 0.08, group_by: product}
  # Whether words are used as they were a week ago.
  - {a: recent, days_ago: 7, permutations: 99, stop_after: 10, alert_below: 0.3}
  - {a: recent, b: "*-*"}
  - {a: recent, b: wiki-en, alert_drop: 0.05}

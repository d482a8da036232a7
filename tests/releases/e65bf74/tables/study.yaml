store: store
settings: {min_count: 2, dim: 3}
corpora:
  tickets: "local://inputs/{date}.jsonl"
  baseline: "local://inputs/2026-01-01.jsonl"
  news: "local://inputs/news.txt"
comparisons:
  - {a: tickets, b: baseline, alert_new_share: 0.05, alert_volume: 0.4, group_by: product}
  - {a: tickets, b: news, alert_drop: 0.9, noise: true}

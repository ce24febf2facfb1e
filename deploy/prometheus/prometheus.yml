# Scrapes `batchctl web`. The file `token` holds the value of its BATCH_TOKEN.
rule_files:
  - alerts.yml

scrape_configs:
  - job_name: batchyard
    scrape_interval: 30s
    authorization:
      credentials_file: token
    static_configs:
      - targets: ["127.0.0.1:8080"]

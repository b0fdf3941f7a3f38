global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: mayfly
    static_configs:
      - targets: ["mayfly:6381"]

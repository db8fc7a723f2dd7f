# For a Prometheus on the coordinator's host. Paths are relative to this file.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - ../dashboards/alerts.yml

# Let a coordinator's metrics arrive by one of these only, or sums count twice.
scrape_configs:
  # The site file's `metrics`.
  - job_name: reprofarm
    static_configs:
      - targets: ["127.0.0.1:9464"]

  # The site file's `metrics_push`.
  - job_name: pushgateway
    honor_labels: true
    static_configs:
      - targets: ["127.0.0.1:9091"]

# Prometheus on 127.0.0.1:9090 and Grafana on 127.0.0.1:3000:
#
#   GRAFANA_PASSWORD=... docker compose -f deploy/compose.yml up -d
#
# Both use the host's network, since a container with its own cannot reach a
# coordinator on the host's loopback.
services:
  prometheus:
    image: prom/prometheus:v3.5.0
    network_mode: host
    restart: unless-stopped
    command:
      - --config.file=/etc/reprofarm/deploy/prometheus.yml
      - --web.listen-address=127.0.0.1:9090
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=90d
    volumes:
      - ./prometheus.yml:/etc/reprofarm/deploy/prometheus.yml:ro
      - ../dashboards:/etc/reprofarm/dashboards:ro
      - reprofarm-prometheus:/prometheus

  grafana:
    image: grafana/grafana:13.2.3
    network_mode: host
    restart: unless-stopped
    environment:
      GF_SERVER_HTTP_ADDR: 127.0.0.1
      GF_SERVER_HTTP_PORT: "3000"
      # Every user of a login node can reach its loopback, so there is no default.
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for the user admin}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/reprofarm/dashboards/throughput.json
    volumes:
      - ./grafana/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ../dashboards:/etc/reprofarm/dashboards:ro
      - reprofarm-grafana:/var/lib/grafana

volumes:
  reprofarm-prometheus:
  reprofarm-grafana:

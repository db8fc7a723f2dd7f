apiVersion: 1
providers:
  - name: reprofarm
    folder: reprofarm
    type: file
    options:
      # Where compose.yml mounts dashboards/.
      path: /etc/reprofarm/dashboards

apiVersion: 1
providers:
  - name: hubbub
    options:
      path: /etc/grafana/dashboards

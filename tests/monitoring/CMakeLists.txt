add_test(NAME Dashboards.PassGrafanasSchema
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-dashboards ${CMAKE_CURRENT_BINARY_DIR}/npm)
add_test(NAME Alerts.FireOnlyWhenTheyShould
  COMMAND promtool test rules ${CMAKE_CURRENT_SOURCE_DIR}/alerts_test.yml)
add_test(NAME Alerts.AreValid
  COMMAND promtool check rules --lint-fatal ${PROJECT_SOURCE_DIR}/dashboards/alerts.yml)
add_test(NAME Deploy.PrometheusConfigurationIsValid
  COMMAND promtool check config --lint-fatal ${PROJECT_SOURCE_DIR}/deploy/prometheus.yml)

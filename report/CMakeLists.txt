reprofarm_layer(report
  SOURCES cell_text.cc json.cc list.cc plan.cc reader.cc show.cc table.cc
  USES reprofarm_core nlohmann_json::nlohmann_json)

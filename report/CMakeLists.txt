reprofarm_layer(report
  SOURCES bundle.cc cell_text.cc diff.cc json.cc junit.cc list.cc merge.cc plan.cc reader.cc
    reproduce.cc show.cc status.cc sum.cc table.cc
  USES reprofarm_core nlohmann_json::nlohmann_json pugixml::pugixml)

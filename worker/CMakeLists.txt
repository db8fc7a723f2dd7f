add_subdirectory(gpu)

reprofarm_layer(worker
  SOURCES builds.cc canary.cc executor.cc link.cc node.cc shell.cc slots.cc toolchains.cc worker.cc
  USES reprofarm_core reprofarm_proto nlohmann_json::nlohmann_json)
add_dependencies(reprofarm_worker reprofarm-gpu)

add_subdirectory(gpu)

reprofarm_layer(worker
  SOURCES builds.cc canary.cc cvise.cc executor.cc link.cc node.cc reduction.cc reference.cc runs.cc
    shell.cc slots.cc toolchains.cc worker.cc
  USES reprofarm_programs reprofarm_proto nlohmann_json::nlohmann_json)
add_dependencies(reprofarm_worker reprofarm-gpu)

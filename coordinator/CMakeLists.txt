# The state machine is a library of its own, so that it cannot reach gRPC, SQLite or Slurm.
reprofarm_layer(scheduler SOURCES backlog.cc fleet.cc scheduler.cc USES reprofarm_core)

reprofarm_layer(coordinator
  SOURCES admission.cc coordinator.cc metrics.cc pilots.cc server.cc sqlite.cc state.cc store.cc
  USES reprofarm_scheduler reprofarm_programs reprofarm_jobs reprofarm_proto
    SQLite::SQLite3 prometheus-cpp::pull)

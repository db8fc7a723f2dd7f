reprofarm_layer(base
  SOURCES child.cc environment.cc files.cc frame.cc hash.cc runner.cc signals.cc text.cc time.cc
  USES absl::status absl::statusor absl::strings absl::str_format absl::time absl::cleanup
    OpenSSL::Crypto PkgConfig::RE2 Threads::Threads)

add_executable(reprofarm-warden warden.cc frame.cc process_tree.cc)
target_link_libraries(reprofarm-warden PRIVATE reprofarm_warnings)
add_dependencies(reprofarm_base reprofarm-warden)

add_executable(reprofarm
  arguments.cc campaign_file.cc compare.cc completion.cc conduct.cc console.cc detect.cc
  doctor.cc generation.cc hand_over.cc inputs.cc main.cc manage.cc read.cc reduce.cc run.cc
  serve.cc site_loader.cc)
target_link_libraries(reprofarm PRIVATE
  reprofarm_coordinator reprofarm_report reprofarm_worker CLI11::CLI11 reprofarm_warnings)

# cmake/install.cmake installs these.
add_custom_command(TARGET reprofarm POST_BUILD
  COMMAND reprofarm completion bash > completion.bash
  COMMAND reprofarm completion zsh > completion.zsh
  VERBATIM)

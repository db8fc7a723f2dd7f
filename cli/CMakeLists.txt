add_executable(reprofarm
  arguments.cc campaign_file.cc compare.cc console.cc detect.cc doctor.cc hand_over.cc
  inputs.cc main.cc manage.cc read.cc run.cc serve.cc site_loader.cc)
target_link_libraries(reprofarm PRIVATE
  reprofarm_coordinator reprofarm_report reprofarm_worker CLI11::CLI11 reprofarm_warnings)

include(GNUInstallDirs)
install(TARGETS reprofarm reprofarm-warden reprofarm-gpu)

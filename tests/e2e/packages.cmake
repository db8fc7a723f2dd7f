# The tests of the packages and of the manual's commands.
add_library(package_harness STATIC package_farm.cc)
target_link_libraries(package_harness PUBLIC e2e_harness)
target_compile_definitions(package_harness PUBLIC
  BUILD_DIR="${PROJECT_BINARY_DIR}" BUILD_TYPE="${CMAKE_BUILD_TYPE}"
  BUILD_FLAGS="${CMAKE_CXX_FLAGS}" BUILD_LAUNCHER="${CMAKE_CXX_COMPILER_LAUNCHER}")
add_dependencies(package_harness fake_cuda fake_hip7)

# The lock also keeps the README's ./dev from configuring the build while it is being packed.
add_e2e_test(e2e_package_test SOURCES package_test.cc manual_test.cc completion_test.cc
  PROPERTIES RESOURCE_LOCK slurm)
target_link_libraries(e2e_package_test PRIVATE package_harness)

add_executable(e2e_conda_test EXCLUDE_FROM_ALL conda_test.cc)
target_link_libraries(e2e_conda_test PRIVATE package_harness)

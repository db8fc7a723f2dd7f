# Every third-party library, and what it takes to find it.

find_package(Threads REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(SQLite3 REQUIRED)
# Newer protobuf needs its own package file; Debian's ships none.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
foreach(package absl gRPC prometheus-cpp CLI11 tomlplusplus nlohmann_json pugixml)
  find_package(${package} CONFIG REQUIRED)
endforeach()
find_package(PkgConfig REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(XSLT REQUIRED IMPORTED_TARGET libxslt)

if(REPROFARM_TESTS)
  find_package(GTest CONFIG REQUIRED)
  include(GoogleTest)
endif()

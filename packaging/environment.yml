# All that a build needs, for a machine where you are not root. packaging/install reads this.
name: reprofarm-build
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=14
  # The glibc of RHEL 8: the oldest on which the result runs.
  - sysroot_linux-64=2.28
  - binutils
  - cmake
  - ninja
  - pkg-config
  - patchelf
  - cli11
  - libgrpc
  - libprotobuf
  - libsqlite
  - libxml2-devel
  - libxslt
  - nlohmann_json
  - openssl
  - prometheus-cpp
  - pugixml
  - re2
  - tomlplusplus
  - zlib

reprofarm_layer(core
  SOURCES commands.cc dejagnu.cc findings.cc known.cc scope.cc matrix.cc oracle.cc outcome.cc signature.cc site.cc
    site_family.cc source.cc toml_reader.cc triage.cc verdict.cc
  USES reprofarm_base reprofarm_configs reprofarm_messages tomlplusplus::tomlplusplus)

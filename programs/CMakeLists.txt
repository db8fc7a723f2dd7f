reprofarm_layer(programs
  SOURCES assemble.cc draft.cc finder.cc markup.cc outline.cc source_tree.cc validation_suite.cc
  USES reprofarm_core)

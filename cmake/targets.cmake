add_library(reprofarm_warnings INTERFACE)
# A designated initializer leaves the other fields at their defaults on purpose.
target_compile_options(reprofarm_warnings INTERFACE
  -Wall -Wextra $<$<BOOL:${REPROFARM_WERROR}>:-Werror> -Wno-missing-field-initializers)

# One folder of code is one library, so the linker holds the layers apart.
function(reprofarm_layer name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(reprofarm_${name} STATIC ${ARG_SOURCES})
  target_link_libraries(reprofarm_${name} PUBLIC ${ARG_USES} PRIVATE reprofarm_warnings)
endfunction()

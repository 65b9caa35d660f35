slowdiff_part(scenarios . USES reports_model)

file(GLOB builtins CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} builtin/*.json)
slowdiff_embed(scenarios kernel_parameters.json ${builtins})
list(TRANSFORM builtins REPLACE "builtin/(.*)\\.json" "{\"\\1\",\n#include \"\\0.inc\"\n},\n")
list(JOIN builtins "" entries)
file(CONFIGURE OUTPUT embedded/builtin_texts.inc CONTENT "@entries@" @ONLY)

find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Iconv REQUIRED)
# Linked statically where it can be: the shared libraries would double the time to start.
find_library(ICU_I18N NAMES libicui18n.a icui18n REQUIRED)
find_library(ICU_COMMON NAMES libicuuc.a icuuc REQUIRED)

slowdiff_part(support . USES crypt fmt::fmt)
target_link_libraries(support PRIVATE nlohmann_json::nlohmann_json simdjson::simdjson ZLIB::ZLIB
                      Iconv::Iconv ${ICU_I18N} ${ICU_COMMON} ${CMAKE_DL_LIBS})
target_link_options(support INTERFACE LINKER:--gc-sections)

find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc data)

# GCC uses a precompiled header only where its macros are defined, and simdjson brings some.
slowdiff_part(support . GROUP _with_simdjson USES crypt fmt::fmt)
target_link_libraries(support PRIVATE nlohmann_json::nlohmann_json simdjson::simdjson ZLIB::ZLIB
                      ICU::uc ICU::data)
# So that the workers leave out what they do not call, such as 30 MB of ICU in the wheel.
target_compile_options(support PRIVATE -ffunction-sections -fdata-sections)
target_link_options(support INTERFACE LINKER:--gc-sections)

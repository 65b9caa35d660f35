find_package(ZLIB REQUIRED)

slowdiff_part(support . USES fmt::fmt ZLIB::ZLIB)

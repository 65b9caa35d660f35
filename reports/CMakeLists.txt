find_package(ZLIB REQUIRED)

slowdiff_part(reports_model model USES fmt::fmt ZLIB::ZLIB)
slowdiff_part(reports_json json USES reports_model)
slowdiff_part(reports_stats stats USES reports_model)
slowdiff_part(reports_import import USES reports_json reports_stats)
slowdiff_part(reports_findings findings USES reports_stats)
slowdiff_part(reports_compare compare USES reports_findings)
slowdiff_part(reports_render render USES reports_json reports_stats)

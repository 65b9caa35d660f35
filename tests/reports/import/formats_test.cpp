#include <doctest/doctest.h>

#include <filesystem>

#include "reports/import/importer.hpp"
#include "reports/import/read_document.hpp"
#include "tests/support/scratch_folder.hpp"

namespace slowdiff {
namespace {

const ImportFormat text_format{
    .name = "text",
    .sniff = [](const Glimpse& file) { return file.start.starts_with("Benchmark"); },
    .read = [](const std::string&,
               TextSource& text) { return Report{.source = std::string(text.ahead(SIZE_MAX))}; }};

const ImportFormat folder_format{
    .name = "folder",
    .sniff = [](const Glimpse& file) { return std::filesystem::exists(file.path + "/a.txt"); },
    .read = [](const std::string&, TextSource&) { return Report{.source = "a folder"}; }};

TEST_CASE("a format need not be JSON, nor one file") {
  const ScratchFolder folder;
  folder.write("a.txt", "\uFEFFBenchmarkSort 12 ns/op\n");
  const ImportFormat* const formats[] = {&text_format, &folder_format};
  const auto source_of = [&](const std::string& path) {
    return std::get<Report>(read_document(path, formats)).source;
  };
  CHECK(source_of(folder.path() + "/a.txt") == "BenchmarkSort 12 ns/op\n");
  CHECK(source_of(folder.path()) == "a folder");
}

}  // namespace
}  // namespace slowdiff

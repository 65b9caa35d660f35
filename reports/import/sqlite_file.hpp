#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "support/text_source.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace slowdiff {

// An SQLite database, which is never written to. Methods throw InputError if it is damaged.
class SqliteFile {
 public:
  // The rows of one table. Versions of a format differ in their columns, so any may be missing.
  class Rows {
   public:
    static constexpr int missing = -1;

    bool exists() const { return statement_ != nullptr; }
    int column(std::string_view name) const;
    bool next();
    // Absent or empty for NULL and for a missing column.
    std::optional<std::int64_t> integer(int column) const;
    std::string_view text(int column) const;

   private:
    friend SqliteFile;
    const SqliteFile* file_ = nullptr;
    std::shared_ptr<sqlite3_stmt> statement_;
  };

  // A plain file is read where it lies; a gzipped one or a pipe comes from `bytes`, into memory.
  SqliteFile(const std::string& path, TextSource& bytes);

  // None if there is no such table. A view does not count, since it could compute for ever.
  Rows rows_of(const char* table) const;

 private:
  void check(int status) const;

  std::string name_;
  std::shared_ptr<sqlite3> database_;
};

}  // namespace slowdiff

#include "reports/import/sqlite_file.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <filesystem>

#include "support/error.hpp"
#include "support/strings.hpp"

namespace slowdiff {

SqliteFile::SqliteFile(const std::string& path, TextSource& bytes) : name_(bytes.name()) {
  std::error_code ignored;
  const bool is_plain =
      path != "-" && std::filesystem::is_regular_file(path, ignored) && !bytes.is_gzipped();
  // Immutable, or a database in WAL mode would get files beside it.
  std::string address = std::filesystem::absolute(path, ignored);
  for (const auto& [sign, escape] : {std::pair{"%", "%25"}, {"?", "%3F"}, {"#", "%23"}}) {
    address = replaced(address, sign, escape);
  }
  address = is_plain ? "file://" + address + "?immutable=1" : ":memory:";
  sqlite3* opened = nullptr;
  const int status =
      sqlite3_open_v2(address.c_str(), &opened,
                      SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(opened, sqlite3_close_v2);
  check(status);
  check(sqlite3_db_config(opened, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr));
  if (is_plain) return;

  const std::string_view all = bytes.ahead(SIZE_MAX);
  auto* image = reinterpret_cast<unsigned char*>(const_cast<char*>(all.data()));
  // The header's two version bytes: a database in memory cannot be in WAL mode.
  if (all.size() > 19) image[18] = image[19] = 1;
  check(sqlite3_deserialize(opened, "main", image, std::ssize(all), std::ssize(all),
                            SQLITE_DESERIALIZE_READONLY));
}

void SqliteFile::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  throw InputError(fmt::format("{}: SQLite cannot read it: {}; copy or export the file again",
                               name_, sqlite3_errmsg(database_.get())));
}

SqliteFile::Rows SqliteFile::rows_of(const char* table) const {
  const auto query = [&](const std::string& text) {
    Rows rows;
    sqlite3_stmt* statement = nullptr;
    check(sqlite3_prepare_v2(database_.get(), text.c_str(), -1, &statement, nullptr));
    rows.file_ = this;
    rows.statement_.reset(statement, sqlite3_finalize);
    return rows;
  };
  const int found = sqlite3_table_column_metadata(database_.get(), "main", table, nullptr, nullptr,
                                                  nullptr, nullptr, nullptr, nullptr);
  if (found == SQLITE_ERROR) return {};
  check(found);
  return query(fmt::format("SELECT * FROM {}", table));
}

int SqliteFile::Rows::column(std::string_view name) const {
  for (int i = 0; i < sqlite3_column_count(statement_.get()); ++i) {
    if (name == sqlite3_column_name(statement_.get(), i)) return i;
  }
  return missing;
}

bool SqliteFile::Rows::next() {
  if (!statement_) return false;
  const int status = sqlite3_step(statement_.get());
  file_->check(status);
  return status == SQLITE_ROW;
}

std::optional<std::int64_t> SqliteFile::Rows::integer(int column) const {
  if (column == missing || sqlite3_column_type(statement_.get(), column) == SQLITE_NULL) return {};
  return sqlite3_column_int64(statement_.get(), column);
}

std::string_view SqliteFile::Rows::text(int column) const {
  const auto* text = column == missing ? nullptr : sqlite3_column_text(statement_.get(), column);
  return text ? reinterpret_cast<const char*>(text) : "";
}

}  // namespace slowdiff

#include "support/json_text.hpp"

#include <doctest/doctest.h>

#include <random>

#include "support/error.hpp"
#include "tests/support/scratch_folder.hpp"

namespace slowdiff {
namespace {

std::string rewritten(std::string_view text) {
  return write_json(parse_json(text, "in.json"), false);
}

TEST_CASE("values keep their lines and spellings") {
  const Value top =
      parse_json("log\n{\r\n /* a\n b */ \"python\": 3.10,\n \"on\": true}", "in.json");
  CHECK(top.line() == 2);
  CHECK(top.find("python")->line() == 4);
  CHECK(top.find("python")->text() == "3.10");
  CHECK(top.find("on")->boolean());
}

TEST_CASE("what is written is strict JSON in valid UTF-8") {
  CHECK(rewritten("[1e3, 0.1, -nan(ind), 1e999, 1e-999, 1e21]") == "[1000,0.1,null,null,0,1e+21]");
  CHECK(rewritten(R"("\u00e9\ud83d\ude00\n\"\/")") == R"("é😀\n\"/")");
  CHECK(rewritten(R"("C:\work\users")") == R"("C:\\work\\users")");
  CHECK(rewritten("\"\x01\"") == R"("\u0001")");
  CHECK(rewritten(R"("\ud83d")") == R"("\\ud83d")");
  CHECK(write_json("\xff\xc0\x80", false) == R"("\\xff\\xc0\\x80")");
}

TEST_CASE("a key may repeat only with the same value") {
  CHECK_NOTHROW(rewritten(R"({"a": 1, "a": 1.0})"));
  CHECK_THROWS_WITH_AS(rewritten("{\"a\": 1,\n\"a\": 2}"),
                       doctest::Contains("in.json:2: duplicate key \"a\", also on line 1"),
                       InputError);
}

TEST_CASE("a damaged start is not skipped as a log line") {
  CHECK_THROWS_WITH_AS(rewritten("\"params\": [\n{\"n\": 1}\n]}"), doctest::Contains("in.json:1:"),
                       InputError);
}

TEST_CASE("tokens may straddle the pieces that are read") {
  std::string text = "[";
  for (int i = 0; i < 70'000; ++i) text += R"("\u00e9",1.5,/* c */)";
  const ScratchFolder folder;
  folder.write("in.json", text + "]");
  std::size_t right = 0;
  const Value list = read_json_file(folder.path() + "/in.json");
  for (const Value& item : list.items()) right += item.text() == "é" || item.number() == 1.5;
  CHECK(right == 140'000);
}

TEST_CASE("a streamed item holds nothing of the one before, and stays unless it is taken") {
  const ScratchFolder folder;
  folder.write("in.json", R"({"first": 1, "list": [{"a": [1, 2], "b": "x"}, {"a": [3]}, 4, {}]})");
  std::string seen;
  TextSource source(folder.path() + "/in.json");
  const Value top =
      stream_json(source, [&](const Value& so_far, std::string_view key, const Value& item) {
        CHECK((so_far.find("first") && key == "list"));
        seen += write_json(item, false);
        return item.is(Value::Kind::object);
      });
  CHECK(seen == R"({"a":[1,2],"b":"x"}{"a":[3]}4{})");
  CHECK(write_json(top, false) == R"({"first":1,"list":[4]})");
}

TEST_CASE("a long list reads alike whichever library gets each item") {
  // Each oddity sends its item, and some after it, from simdjson to the repair and nlohmann/json.
  const std::vector<std::string> oddities = {R"({"a": "C:\work", /* } */ "b": [1, 2,],})",
                                             "{\"a\": \"\x01\"}",
                                             R"({"a": "\udcff"})",
                                             R"({"a": -nan, "b": +1.50, "c": 007})",
                                             R"({"a": "}, {"})",
                                             "[{}, {}]",
                                             R"({"\u0061\"": "\n"})",
                                             "7"};
  std::mt19937 random(3);
  for (const std::string gap : {"", " ", "\n", "\r\n  "}) {
    std::string text = "{\"list\": [";
    for (int i = 0; i < 9000; ++i) {
      const std::string plain =
          "{\"i\":" + gap + std::to_string(i) + ",\"of\":[{\"x\":true}," + gap + "{\"y\":null}]}";
      text += (random() % 1500 == 0 ? oddities[random() % oddities.size()] : plain) + "," + gap;
    }
    for (const std::string& odd : oddities) text += odd + "," + gap;
    text += "],\n\"last\": 1}";

    const Value whole = parse_json(text, "in.json");
    const std::vector<Value>& expected = whole.find("list")->items();
    std::size_t count = 0, alike = 0;
    TextSource source(text, "in.json");
    const Value top = stream_json(source, [&](const Value&, std::string_view, const Value& item) {
      const Value& other = expected.at(count++);
      const auto last_line = [](const Value& value) {
        return value.members().empty() ? value.line() : value.members().back().value.line();
      };
      alike += write_json(item) == write_json(other) && last_line(item) == last_line(other);
      return true;
    });
    CHECK(alike == expected.size());
    CHECK(top.find("last")->line() == whole.find("last")->line());
  }
}

TEST_CASE("a fault deep in a long list is named with its line") {
  std::string items;
  for (int i = 0; i < 20'000; ++i) items += "{\"i\": 1},\n";
  for (const auto& [fault, message] : {std::pair{"{\"i\": 1} {}]", "expected a comma or ]"},
                                       {"{\"i\" 1}]", "expected a colon"},
                                       {"{i: 1}]", "expected a key"},
                                       {"{\"i\": one}]", "expected a value"},
                                       {"{\"i\": 1 \"j\": 2}]", "expected a comma or }"},
                                       {"{\"i\"}]", "expected a colon"},
                                       {"{\"i\": [,]}]", "expected a value"}}) {
    TextSource source("[" + items + fault + "\n", "in.json");
    CHECK_THROWS_WITH_AS(
        stream_json(source, [](const auto&...) { return true; }),
        doctest::Contains(("in.json:20001: not valid JSON: " + std::string(message)).c_str()),
        InputError);
  }
}

TEST_CASE("bare quotes and stray bytes are text in an unescaped list, and an error elsewhere") {
  const auto name_in = [](const std::string& list, const std::string& item) {
    TextSource source("{\"" + list + "\": [{\"n\": 0}, " + item + ", {\"n\": 2}]}\n", "in.json");
    const Value top = stream_json(source, [](const auto&...) { return false; }, "events");
    return top.find(list)->items().at(1).find("name")->text();
  };
  for (const std::string name :
       {R"(load "train" split)", R"(f("a", "b"))", R"(5" disk)", R"({"k": "v"} x)", R"("all")"}) {
    CHECK(name_in("events", R"({"name": ")" + name + R"(", "n": 1})") == name);
    CHECK(name_in("events", R"({"name": ")" + name + R"("})") == name);
    CHECK_THROWS_AS(name_in("other", R"({"name": ")" + name + R"("})"), InputError);
  }
  CHECK(name_in("events", "{\"name\": \"caf\xe9\"}") == R"(caf\xe9)");
  CHECK_THROWS_AS(name_in("other", "{\"name\": \"caf\xe9\"}"), InputError);
  CHECK_THROWS_WITH_AS(name_in("events", R"({"name": "a" "n": "b"})"),
                       doctest::Contains("expected a comma"), InputError);
}

TEST_CASE("a character may straddle the pieces of a UTF-16 file") {
  std::string utf16("\xFF\xFE\"\0", 4), faces;
  for (int i = 0; i < 70'000; ++i) {
    utf16.append("\x3D\xD8\x00\xDE\x61\0", 6);
    faces += "😀a";
  }
  const ScratchFolder folder;
  folder.write("in.json", utf16.append("\"\0", 2));
  CHECK(read_json_file(folder.path() + "/in.json").text() == faces);
}

}  // namespace
}  // namespace slowdiff

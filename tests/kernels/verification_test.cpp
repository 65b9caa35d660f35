// One wrong value in an otherwise right output must be caught.
#include <doctest/doctest.h>

#include <cmath>

#include "kernels/dataloader/loader.hpp"
#include "kernels/gesv/batched.hpp"
#include "kernels/gesv/systems.hpp"
#include "kernels/huge_tensor/geometry.hpp"
#include "kernels/serialize/object.hpp"
#include "tests/kernels/fake_host.hpp"

using namespace slowdiff::kernels;

TEST_CASE("any changed byte of a serialized object is caught") {
  using namespace serialize;
  const FakeHost host("serialize", {{"object", "nested"}, {"bytes", "50"}});
  const Object sent = make_object(Settings(Host(host.table())));
  std::vector<std::uint8_t> bytes(encoded_size(sent));
  encode(sent, bytes.data());
  const auto check = [&] {
    Object received;
    decode(bytes, received);
    verify_round_trip(sent, received);
  };

  CHECK_NOTHROW(check());
  for (std::uint8_t& byte : bytes) {
    byte ^= 1;
    CHECK_THROWS_AS(check(), std::runtime_error);
    byte ^= 1;
  }
}

TEST_CASE("a wrong element or table sum of huge-tensor is caught") {
  using namespace huge_tensor;
  const FakeHost host("huge-tensor", {{"start", "1000"}, {"width", "2"}, {"window", "16"}});
  const Geometry geometry{Host(host.table())};
  const std::vector<std::uint64_t> order{1, 0};
  std::vector<float> batch{1003, 1004, 1001, 1002};
  std::vector<std::uint32_t> table(table_size);
  for (const float value : batch) {
    for (std::uint32_t i = 0; i < table_width; ++i) table[table_row_of(value) + i] += i + 1;
  }
  CHECK_NOTHROW(verify_rows(geometry, order, batch.data()));
  CHECK_NOTHROW(verify_table(geometry, order, table));

  batch[0] = batch[3] = 7;
  CHECK_THROWS_WITH(
      verify_rows(geometry, order, batch.data()),
      "wrong result: the first wrong element is 1001, at byte 4004: 7 instead of 1002");
  ++table.back();
  CHECK_THROWS(verify_table(geometry, order, table));
}

TEST_CASE("a changed or stale batch is caught") {
  const FakeHost host("dataloader",
                      {{"transport", "inline"}, {"tensors", "3"}, {"tensor_bytes", "11"}});
  dataloader::Loader loader{Host(host.table())};
  std::vector<std::uint8_t> stale(33), batch(33);
  loader.load(stale.data());
  loader.load(batch.data());
  CHECK_NOTHROW(loader.verify(batch.data()));
  CHECK_THROWS(loader.verify(stale.data()));
  ++batch.back();
  CHECK_THROWS_WITH(loader.verify(batch.data()),
                    "wrong result: tensor 2 of batch 2 is not what the worker made");
}

TEST_CASE("an inexact solution, or one that is no number, is caught") {
  using namespace gesv;
  const FakeHost host("gesv", {{"n", "30"}, {"batch", "3"}});
  const Systems<float> systems{Settings(Host(host.table()))};
  std::vector<float> solutions(systems.right_sides.size());
  std::vector<LaneGroup> workspace(workspace_size(30));
  solve_batched({30, 3, systems.matrices.data(), systems.right_sides.data(), solutions.data()},
                workspace.data());
  CHECK_NOTHROW(systems.verify(solutions.data()));

  for (const float wrong : {solutions.back() + 0.1F, NAN, INFINITY}) {
    solutions.back() = wrong;
    CHECK_THROWS(systems.verify(solutions.data()));
  }
}

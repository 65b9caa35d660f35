// Treats bytes as an interpreter does: each becomes a counted, typed box that is asked its type.
#include "kernels/serialize/object.hpp"

namespace slowdiff::kernels::serialize {
namespace {

// From narrow to wide, so that promotion takes the greater.
enum class Type : std::uint8_t { boolean, integer, real };

// Volatile stands for an interpreter's call boundary, across which a compiler can assume nothing.
struct Box {
  volatile std::int64_t references;
  volatile Type type;
  volatile std::int64_t integer;
  volatile double real;
  Box* volatile next_free;
};

// Always inlined, so that samples land in convert_per_element at any optimisation level.
class Heap {
 public:
  Heap() {
    for (Box& box : boxes_) free(&box);
  }

  [[gnu::always_inline]] Box* box_integer(std::int64_t value) {
    Box* box = allocate(Type::integer);
    box->integer = value;
    return box;
  }

  // A new reference to the number as a real, the form in which scalars reach a tensor.
  [[gnu::always_inline]] Box* to_real(const Box* number) {
    Box* box = allocate(Type::real);
    box->real = number->type == Type::real ? number->real : static_cast<double>(number->integer);
    return box;
  }

  [[gnu::always_inline]] void release(Box* box) {
    box->references = box->references - 1;
    if (box->references == 0) free(box);
  }

 private:
  [[gnu::always_inline]] Box* allocate(Type type) {
    Box* box = free_;
    free_ = box->next_free;
    box->references = 1;
    box->type = type;
    return box;
  }

  [[gnu::always_inline]] void free(Box* box) {
    box->next_free = free_;
    free_ = box;
  }

  Box boxes_[2] = {};
  Box* volatile free_ = nullptr;
};

}  // namespace

[[gnu::noinline]] void convert_per_element(std::span<const std::uint8_t> bytes,
                                           std::uint8_t* tensor) {
  Heap heap;
  // One pass finds the type that holds every element, and a second stores them.
  Type widest = Type::boolean;
  for (const std::uint8_t byte : bytes) {
    Box* element = heap.box_integer(byte);
    const Type type = element->type;
    if (type > widest) widest = type;
    heap.release(element);
  }
  if (widest == Type::real) throw std::runtime_error("a byte tensor cannot hold a real number");

  for (const std::uint8_t byte : bytes) {
    Box* element = heap.box_integer(byte);
    Box* scalar = heap.to_real(element);
    if (scalar->real < 0 || scalar->real > 255) throw std::range_error("not a byte");
    *tensor++ = static_cast<std::uint8_t>(scalar->real);
    heap.release(scalar);
    heap.release(element);
  }
}

}  // namespace slowdiff::kernels::serialize

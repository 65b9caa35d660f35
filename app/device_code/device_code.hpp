#pragma once

#include <set>
#include <string>
#include <vector>

#include "reports/model/kernel_code.hpp"
#include "support/temporary_folder.hpp"

namespace slowdiff {

struct DeviceCode {
  std::vector<KernelCode> kernels;
  // Of sources that were compiled to no machine code at all: "PTX for sm_90".
  std::multiset<std::string> other_code;
  bool has_any = false;  // even if it holds no kernel
};

// Gets cubins out of their files, one fat binary at a time: cuobjdump names them after their
// sources, so those of a whole library could overwrite each other. Methods throw InputError.
class CubinExtractor {
 public:
  DeviceCode read(const std::string& path);
  // A file that is valid until the next call.
  std::string path_of(const CubinPlace& cubin);
  const std::string& folder() const { return folder_.path(); }

 private:
  void extract(const CubinPlace& fat_binary);
  void read_fat_binary(const CubinPlace& fat_binary, DeviceCode& code);

  TemporaryFolder folder_{"unpack device code", "slowdiff-cubins-"};
  CubinPlace extracted_;
  std::vector<std::string> names_;  // of its cubins, in their order
};

}  // namespace slowdiff

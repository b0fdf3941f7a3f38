// The functions that libFuzzer calls, for the target that MAYFLY_TARGET names.

#include <cstdlib>
#include <fstream>

#include "tests/fuzz/target.h"

extern "C" std::size_t LLVMFuzzerMutate(char* bytes, std::size_t size, std::size_t room);

namespace {

const mayfly::fuzz::Target& target = mayfly::fuzz::MAYFLY_TARGET;

std::string scramble(std::string bytes) {
  const std::size_t size = bytes.size();
  bytes.resize(size + 64);
  bytes.resize(LLVMFuzzerMutate(bytes.data(), size, bytes.size()));
  return bytes;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int*, char***) {
  if (const char* const folder = std::getenv("MAYFLY_SEED_FOLDER")) {
    int number = 0;
    for (const std::string& seed : target.seeds()) {
      std::ofstream(folder + ("/seed-" + std::to_string(++number)), std::ios::binary) << seed;
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  target.check({bytes, size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(char* bytes, std::size_t size, std::size_t room,
                                               unsigned seed) {
  if (target.mutate == nullptr || seed % 8 == 0) return LLVMFuzzerMutate(bytes, size, room);
  return target.mutate({bytes, size}, seed, scramble).copy(bytes, room);
}

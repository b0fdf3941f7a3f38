#include "store/keyspace/pages.h"

#include <sys/mman.h>

#include <algorithm>

namespace mayfly::store {
namespace {

constexpr std::size_t smallest_page = 4096;
constexpr std::size_t largest_page = 64 * 1024;

}  // namespace

Pages::Pages(std::size_t reserved, std::size_t used)
    : data_(static_cast<char*>(
          mmap(nullptr, reserved, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
      reserved_(reserved),
      used_(used) {
  if (data_ == MAP_FAILED) throw std::bad_alloc();
  heap::balance += static_cast<std::int64_t>(used_);
}

Pages::~Pages() {
  munmap(data_, reserved_);
  heap::balance -= static_cast<std::int64_t>(used_);
}

bool Pages::fault_in(Budget& budget) {
  // In a virtual machine, the first touch of a page can take tens of microseconds.
  constexpr std::size_t units_a_fault = 192;
  for (; faulted_ < used_ && !budget.spent(); faulted_ += smallest_page) {
    *static_cast<volatile char*>(data_ + faulted_) = 0;
    budget.spend(units_a_fault);
  }
  return faulted_ >= used_;
}

bool Pages::give_back(Budget& budget) {
  constexpr std::size_t bytes_a_unit = 2048;
  const std::size_t allowed = std::min(budget.left(), used_) * bytes_a_unit;
  if (used_ <= allowed + largest_page) return true;
  const std::size_t kept = (used_ - allowed) / largest_page * largest_page;
  munmap(data_ + kept, reserved_ - kept);
  heap::balance -= static_cast<std::int64_t>(used_ - kept);
  reserved_ = used_ = kept;
  budget.spend(budget.left());
  return false;
}

}  // namespace mayfly::store

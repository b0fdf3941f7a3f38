#pragma once

#include <cstddef>
#include <deque>
#include <memory>

#include "store/heap.h"

namespace mayfly::store {

/// How much background work a slice may still do. A unit is about one record's worth: one cache
/// miss or one small free.
class Budget {
 public:
  explicit Budget(std::size_t units) : left_(units) {}

  bool spent() const { return left_ == 0; }
  std::size_t left() const { return left_; }
  void spend(std::size_t units = 1) { left_ -= units < left_ ? units : left_; }

 private:
  std::size_t left_;
};

/// Something that may be too large to free in one go. Its destructor frees whatever is left.
class Garbage : public heap::Counted {
 public:
  virtual ~Garbage() = default;

  /// Frees what the budget allows. Returns true once the destructor has little left to do.
  virtual bool dismantle(Budget& budget) = 0;
};

/// Frees garbage in slices.
class Graveyard {
 public:
  /// Small things go at once.
  void bury(std::unique_ptr<Garbage> garbage);
  void dismantle(Budget& budget);
  std::size_t size() const { return waiting_.size(); }

 private:
  std::deque<std::unique_ptr<Garbage>> waiting_;
};

}  // namespace mayfly::store

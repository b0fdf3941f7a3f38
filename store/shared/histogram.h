#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <type_traits>

namespace mayfly::store {

/// A count that one thread adds to, which needs no atomic instruction, and that any may read.
class Tally {
 public:
  Tally() = default;
  Tally(const Tally& other) : value_(other) {}
  Tally& operator=(const Tally& other) { return set(other); }

  operator std::uint64_t() const { return value_.load(std::memory_order_relaxed); }
  Tally& operator+=(std::uint64_t amount) { return set(*this + amount); }
  Tally& operator-=(std::uint64_t amount) { return set(*this - amount); }

 private:
  Tally& set(std::uint64_t value) {
    value_.store(value, std::memory_order_relaxed);
    return *this;
  }

  std::atomic<std::uint64_t> value_ = 0;
};

/// Counts durations in buckets. `Bounds` is an array of their upper bounds, and one more bucket
/// takes the rest. One thread adds; any may read or copy it.
template <const auto& Bounds>
class Histogram {
 public:
  using Duration = typename std::remove_cvref_t<decltype(Bounds)>::value_type;
  static constexpr const auto& bounds = Bounds;

  /// Adds `samples` that took so long together. With none, only the sum grows.
  void add(Duration total, std::int64_t samples = 1) {
    std::size_t index = 0;
    while (index < bounds.size() && total > bounds[index] * samples) ++index;
    buckets_[index] += static_cast<std::uint64_t>(samples);
    sum_ += static_cast<std::uint64_t>(total.count());
  }

  /// Not cumulative. `index` goes up to and including `bounds.size()`.
  std::uint64_t bucket(std::size_t index) const { return buckets_[index]; }
  Duration sum() const { return Duration(sum_); }
  std::uint64_t count() const {
    std::uint64_t samples = 0;
    for (const Tally& bucket : buckets_) samples += bucket;
    return samples;
  }

  /// The bound of the bucket that the given share of the samples reaches, or the last bound if it
  /// lies past them all. Zero if there are none.
  Duration bound_at(std::uint64_t per_mille) const {
    const std::uint64_t samples = count();
    if (samples == 0) return {};
    const std::uint64_t rank = samples - samples * (1000 - per_mille) / 1000;
    std::uint64_t passed = 0;
    for (std::size_t i = 0; i < bounds.size(); ++i) {
      passed += buckets_[i];
      if (passed >= rank) return bounds[i];
    }
    return bounds.back();
  }

  Histogram& operator+=(const Histogram& other) {
    for (std::size_t i = 0; i < buckets_.size(); ++i) buckets_[i] += other.buckets_[i];
    sum_ += other.sum_;
    return *this;
  }
  Histogram& operator-=(const Histogram& other) {
    for (std::size_t i = 0; i < buckets_.size(); ++i) buckets_[i] -= other.buckets_[i];
    sum_ -= other.sum_;
    return *this;
  }

 private:
  Tally sum_;
  std::array<Tally, Bounds.size() + 1> buckets_;
};

}  // namespace mayfly::store

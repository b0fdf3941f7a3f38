#pragma once

#include <optional>

#include "store/call.h"
#include "store/glob.h"

/// What SCAN, HSCAN, SSCAN and ZSCAN share. The last three read the cursor, then look the key up,
/// and read the options only if it exists.
namespace mayfly::store {

std::uint64_t to_cursor(std::string_view text);

struct ScanOptions {
  /// `collection` is the type being scanned, or nothing for SCAN itself.
  ScanOptions(Args args, std::optional<Type> collection);

  bool matches(std::string_view name) const { return !pattern || glob_matches(*pattern, name); }

  std::optional<std::string_view> pattern;
  /// How many to look at. At least 1.
  std::size_t count = 10;
  std::optional<Type> type;
  /// NOVALUES or NOSCORES.
  bool names_only = false;
};

/// Frames a reply whose cursor and length are known only after its elements are written.
class ScanReply {
 public:
  explicit ScanReply(Call& call) : reply_(call.reply), mark_(call.reply.mark()) {}

  void add(std::string_view element) {
    reply_.bulk(element);
    ++count_;
  }
  /// A cursor of 0 ends the scan.
  void finish(std::uint64_t cursor);

 private:
  resp::Writer& reply_;
  std::size_t mark_;
  std::size_t count_ = 0;
};

}  // namespace mayfly::store

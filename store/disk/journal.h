#pragma once

#include <vector>

#include "store/disk/encoding.h"

/// What the log holds: the commands that changed something, each with its database, after the time
/// at which they ran. Running them again at that time gives the same result.
namespace mayfly::store::journal {

// Changes that no client's command would repeat. Each takes a key, and the last two its members.
inline constexpr std::string_view expired = "@expired";
inline constexpr std::string_view evicted = "@evicted";
inline constexpr std::string_view fields_expired = "@hexpired";
inline constexpr std::string_view popped = "@spop";
/// The events that the changes so far gave rise to went into their feeds. It takes nothing.
inline constexpr std::string_view delivered = "@deliver";

inline constexpr std::uint64_t time_tag = database_count;

inline void write_time(resp::Buffer& journal, Instant time) {
  Encoder out(journal);
  out.number(time_tag);
  out.instant(time);
}

inline void write_command(resp::Buffer& journal, Db db, Args args) {
  Encoder out(journal);
  out.number(number(db));
  out.number(args.size());
  for (const std::string_view arg : args) out.text(arg);
}

/// Walks the commands in a frame of the log.
class Reader {
 public:
  explicit Reader(std::string_view frame) : in_(frame) {}

  /// Returns false at the end.
  bool next() {
    while (!in_.done()) {
      const std::uint64_t tag = in_.number_below(time_tag + 1);
      if (tag == time_tag) {
        time = in_.instant();
        if (time > std::chrono::floor<Millis>(PreciseInstant::max())) {
          throw Damage("a time is out of range");
        }
        continue;
      }
      db = static_cast<Db>(tag);
      args.resize(in_.number_below(in_.remaining()));
      if (args.empty()) throw Damage("a command has no name");
      for (std::string_view& arg : args) arg = in_.text();
      return true;
    }
    return false;
  }

  Instant time;
  Db db{};
  std::vector<std::string_view> args;

 private:
  Decoder in_;
};

}  // namespace mayfly::store::journal

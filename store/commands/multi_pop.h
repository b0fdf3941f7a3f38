#pragma once

#include <limits>

#include "store/arguments.h"

namespace mayfly::store {

/// The arguments of LMPOP, ZMPOP and their blocking forms: `numkeys key... end [COUNT count]`.
struct MultiPop {
  /// `numkeys` stands at `count_at`. The two ends are named in lower case.
  MultiPop(Args args, std::size_t count_at, std::string_view front, std::string_view back) {
    const std::size_t key_count =
        to_positive(args[count_at], "ERR numkeys should be greater than 0");
    if (key_count >= args.size() - count_at - 1) refuse_syntax();
    keys = args.subspan(count_at + 1, key_count);

    Options options(args, count_at + 1 + key_count);
    from_front = options.take(front);
    if (!from_front && !options.take(back)) refuse_syntax();
    if (options.take("count", 1)) {
      count = to_positive(options.next(), "ERR count should be greater than 0");
    }
    if (!options.done()) refuse_syntax();
  }

  Args keys;
  bool from_front = true;
  std::size_t count = 1;

 private:
  static std::size_t to_positive(std::string_view text, std::string_view error) {
    return static_cast<std::size_t>(
        to_integer_in(text, 1, std::numeric_limits<std::int64_t>::max(), error));
  }
};

}  // namespace mayfly::store

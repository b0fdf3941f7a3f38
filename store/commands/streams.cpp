#include "store/commands/stream_access.h"
#include "store/store.h"

/// Adding, reading and removing a stream's entries.
namespace mayfly::store {
namespace {

/// The options that XADD and XTRIM share.
class Trimming {
 public:
  /// Takes the next option if it is one of these.
  bool take(Options& options) {
    if (options.take("maxlen", 1)) {
      const std::string_view threshold = take_threshold(options);
      length_ = to_natural(threshold, "ERR The MAXLEN argument must be >= 0.");
    } else if (options.take("minid", 1)) {
      kept_ = to_id(take_threshold(options));
    } else if (options.take("limit", 1)) {
      limit_ = to_natural(options.next(), "ERR The LIMIT argument must be >= 0.");
    } else {
      return false;
    }
    return true;
  }

  void check(bool required) const {
    if (!wanted() && limit_.value_or(0) > 0) {
      refuse("ERR syntax error, LIMIT cannot be used without specifying a trimming strategy");
    }
    if (!wanted() && required) {
      refuse("ERR syntax error, XTRIM must be called with a trimming strategy");
    }
    if (limit_ && !approximate_) {
      refuse("ERR syntax error, LIMIT cannot be used without the special ~ option");
    }
  }

  /// `~` only sets a limit: stopping at a block's edge would make replay depend on the layout.
  std::size_t apply(Call& call, const Entry& entry) const {
    if (!wanted()) return 0;
    constexpr std::size_t default_limit = 10'000;
    const std::size_t limit = limit_.value_or(default_limit);
    const std::size_t most = approximate_ && limit > 0 ? limit : SIZE_MAX;
    StreamEntries& entries = entry.box<Stream>()->entries;
    Graveyard* const graveyard = &call.store().shard_of(entry.key(), entry.hash()).graveyard;
    const std::size_t removed = length_ ? entries.trim_to_length(*length_, most, graveyard)
                                        : entries.trim(most, kept_, graveyard);
    if (removed > 0) call.changed(entry, Event::xtrim);
    return removed;
  }

 private:
  bool wanted() const { return length_ || kept_; }

  static std::size_t to_natural(std::string_view text, std::string_view if_negative) {
    const std::int64_t value = to_integer(text);
    if (value < 0) refuse(if_negative);
    return static_cast<std::size_t>(value);
  }

  std::string_view take_threshold(Options& options) {
    if (wanted()) {
      refuse("ERR syntax error, MAXLEN and MINID options at the same time are not compatible");
    }
    approximate_ = options.take("~", 1);
    if (!approximate_) options.take("=", 1);
    return options.next();
  }

  std::optional<std::size_t> length_;
  std::optional<StreamId> kept_;
  std::optional<std::size_t> limit_;
  bool approximate_ = false;
};

/// The ID that XADD is given: "*", "millis-*" or a whole one.
struct WantedId {
  explicit WantedId(std::string_view text)
      : any_millis(text == "*"),
        any_sequence(text.ends_with("-*") && text.find('-') + 2 == text.size()),
        id(any_millis ? least_id : to_id(text.substr(0, text.size() - (any_sequence ? 2 : 0)))) {}

  bool is_zero() const { return !any_millis && !any_sequence && id == least_id; }

  StreamId resolve(const Stream& stream, Instant now) const {
    const auto automatic = stream.automatic_id(now);
    if (!automatic) {
      refuse("ERR The stream has exhausted the last possible ID, unable to add more items");
    }
    if (any_millis) return *automatic;
    const StreamId last = stream.last_id;
    const bool follows = any_sequence && id.millis == last.millis;
    const StreamId resolved = follows ? StreamId{id.millis, last.sequence + 1} : id;
    if (resolved > last) return resolved;
    refuse("ERR The ID specified in XADD is equal or smaller than the target stream top item");
  }

  bool any_millis;
  bool any_sequence;
  StreamId id;
};

void check_entry_size(Args fields) {
  constexpr std::size_t largest_entry = std::size_t{1} << 30;
  std::size_t bytes = 0;
  for (const std::string_view text : fields) bytes += text.size() + 1;
  if (bytes > largest_entry) refuse("ERR Elements are too large to be stored");
}

/// Entries and IDs of another's choosing could use up a feed's IDs, or hide its events from a
/// group.
void refuse_if_feed(const Entry& entry) {
  if (entry && entry.box<Stream>()->is_feed()) {
    refuse("ERR the stream is a feed, whose entries and IDs come from the server alone");
  }
}

void xadd(Call& call) {
  Trimming trimming;
  bool may_create = true;
  Options options(call.args, 2);
  while (true) {
    if (options.take("nomkstream")) {
      may_create = false;
    } else if (!trimming.take(options)) {
      break;
    }
  }
  const WantedId wanted(options.done() ? "*" : options.next());
  trimming.check(false);
  const Args fields = options.rest();
  if (fields.empty() || fields.size() % 2 != 0) refuse_arity("xadd");
  if (wanted.is_zero()) refuse("ERR The ID specified in XADD must be greater than 0-0");
  check_entry_size(fields);

  Entry entry = call.find(call.key(), Type::stream);
  refuse_if_feed(entry);
  if (!entry && !may_create) return call.reply.null();
  // Any ID that has come this far suits a new stream.
  Stream& stream = existing_or_new_stream(call, entry, call.key());
  const StreamId id = wanted.resolve(stream, call.now());
  stream.append(id, fields);
  call.changed(entry, Event::xadd);
  trimming.apply(call, entry);
  reply_id(call, id);
}

void xtrim(Call& call) {
  Trimming trimming;
  for (Options options(call.args, 2); !options.done();) {
    if (!trimming.take(options)) refuse_syntax();
  }
  trimming.check(true);
  const Entry entry = call.find(call.key(), Type::stream);
  call.reply.integer(entry ? trimming.apply(call, entry) : 0);
}

void xlen(Call& call) {
  const Entry entry = call.find(call.key(), Type::stream);
  call.reply.integer(entry ? entry.box<Stream>()->entries.size() : 0);
}

template <bool reversed>
void xrange(Call& call) {
  const StreamId low = to_low_end(call.args[reversed ? 3 : 2]);
  const StreamId high = to_high_end(call.args[reversed ? 2 : 3]);
  std::size_t most = SIZE_MAX;
  for (Options options(call.args, 4); !options.done();) {
    if (!options.take("count", 1)) refuse_syntax();
    most = to_clamped(options.next());
  }
  const Entry entry = call.find(call.key(), Type::stream);
  if (!entry) return call.reply.array(0);
  if (most == 0) return call.reply.null_array();

  const StreamEntries& entries = entry.box<Stream>()->entries;
  const auto show = [&](const StreamEntry& each) { reply_entry(call, each); };
  const std::size_t mark = call.reply.mark();
  call.reply.array_at(mark, reversed ? entries.descend(low, high, most, show)
                                     : entries.ascend(low, high, most, show));
  call.check_reply_size();
}

void xdel(Call& call) {
  const Entry entry = call.find(call.key(), Type::stream);
  if (!entry) return call.reply.integer(0);
  std::size_t removed = 0;
  for (const StreamId id : to_ids(call.args.subspan(2))) removed += entry.box<Stream>()->erase(id);
  if (removed > 0) call.changed(entry, Event::xdel);
  call.reply.integer(removed);
}

void refuse_if_below(StreamId id, StreamId floor, std::string_view what) {
  if (id < floor) refuse("ERR The ID specified in XSETID is smaller than " + std::string(what));
}

void xsetid(Call& call) {
  const StreamId id = to_id(call.args[2]);
  std::int64_t added = -1;
  StreamId last_deleted;
  for (Options options(call.args, 3); !options.done();) {
    if (options.take("entriesadded", 1)) {
      added = to_integer(options.next());
      if (added < 0) refuse("ERR entries_added must be positive");
    } else if (options.take("maxdeletedid", 1)) {
      last_deleted = to_id(options.next());
      refuse_if_below(id, last_deleted, "the provided max_deleted_entry_id");
    } else {
      refuse_syntax();
    }
  }
  const Entry entry = call.find(call.key(), Type::stream);
  if (!entry) refuse("ERR no such key");
  refuse_if_feed(entry);
  Stream& stream = *entry.box<Stream>();
  refuse_if_below(id, stream.last_deleted, "current max_deleted_entry_id");
  if (const auto top = stream.entries.last()) {
    refuse_if_below(id, top->id, "the target stream top item");
  }
  if (added >= 0 && static_cast<std::size_t>(added) < stream.entries.size()) {
    refuse("ERR The entries_added specified in XSETID is smaller than the target stream length");
  }
  stream.last_id = id;
  if (added >= 0) stream.entries_added = static_cast<std::uint64_t>(added);
  if (last_deleted != least_id) stream.last_deleted = last_deleted;
  call.changed(entry, Event::xsetid);
  call.reply.ok();
}

constexpr std::string_view trims_exactly =
    "With `~` it still trims exactly, up to LIMIT entries (10,000 by default).";

constexpr Command commands[] = {
    {"xadd", xadd, at_least(5), first_key, grows | fast, "Append an entry to a stream.",
     trims_exactly},
    {"xtrim", xtrim, at_least(4), first_key, writes, "Remove a stream's oldest entries.",
     trims_exactly},
    {"xlen", xlen, exactly(2), first_key, reads | fast, "Return the length of a stream."},
    {"xrange", xrange<false>, at_least(4), first_key, reads, "Return the entries between two IDs."},
    {"xrevrange", xrange<true>, at_least(4), first_key, reads,
     "Return the entries between two IDs, newest first."},
    {"xdel", xdel, at_least(3), first_key, writes | fast, "Remove entries by ID."},
    {"xsetid", xsetid, at_least(3), first_key, grows | fast,
     "Set a stream's last ID and counters."},
};

}  // namespace

extern const Family stream_family{"stream", commands};

}  // namespace mayfly::store

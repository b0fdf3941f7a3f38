#include "store/rdb/streams.h"

#include "resp/request_parser.h"

namespace mayfly::store::rdb {
namespace {

constexpr std::size_t id_bytes = 16;

StreamId id_in(std::string_view bytes) {
  if (bytes.size() != id_bytes) throw Damage("a stream ID has the wrong size");
  return {big_endian(bytes.substr(0, id_bytes / 2)), big_endian(bytes.substr(id_bytes / 2))};
}

Instant read_time(Input& input) {
  return Instant(Millis(std::max<std::int64_t>(input.integer(8), 0)));
}

std::size_t field_count(Container& node) {
  const auto count = static_cast<std::size_t>(node.next_integer());
  if (count == 0 || count > resp::most_arguments / 2) {
    throw Damage("a stream entry has no fields, or too many");
  }
  return count;
}

/// A group's deliveries are listed first, and their owners claim them afterwards.
class Unclaimed {
 public:
  explicit Unclaimed(Input& input) : input_(input) {
    for (auto count = input.count(); count > 0; --count) {
      const StreamId id = id_in(input.take(id_bytes));
      const ConsumerGroup::Delivery delivery{nullptr, read_time(input), input.number()};
      if (!deliveries_.emplace(id, delivery).second) throw Damage("an entry is pending twice");
    }
  }

  bool empty() const { return deliveries_.empty(); }

  void claim(ConsumerGroup& group, ConsumerGroup::Consumer& owner, std::uint64_t count) {
    for (; count > 0; --count) {
      const auto claimed = deliveries_.extract(id_in(input_.take(id_bytes)));
      if (!claimed) throw Damage("a consumer has an entry that is not pending");
      group.record(claimed.key(), {&owner, claimed.mapped().time, claimed.mapped().count});
    }
  }

 private:
  Input& input_;
  absl::btree_map<StreamId, ConsumerGroup::Delivery> deliveries_;
};

}  // namespace

/// A node has an ID that its entries count from, and a listpack: the numbers of live and deleted
/// entries, the names that entries may share, a zero, and the entries.
std::uint64_t StreamReader::read_node(Stream& stream) {
  enum : std::uint8_t { deleted = 1, shares_names = 2 };

  const StreamId base = id_in(input_.text(room_));
  Container node(Packing::listpack, input_, room_);
  const auto promised = static_cast<std::uint64_t>(node.next_integer());
  node.next();
  shared_names_.clear();
  for (std::size_t count = field_count(node); count > 0; --count) {
    shared_names_.push_back(node.next());
  }
  node.next();

  std::uint64_t live = 0;
  while (!node.done()) {
    const std::int64_t flags = node.next_integer();
    const StreamId id{base.millis + static_cast<std::uint64_t>(node.next_integer()),
                      base.sequence + static_cast<std::uint64_t>(node.next_integer())};
    read_fields(node, (flags & shares_names) != 0);
    node.next();  // how far back the entry starts
    if ((flags & deleted) != 0) continue;
    if (id <= stream.last_id) throw Damage("a stream's entries are out of order");
    stream.append(id, views_);
    ++live;
  }
  if (live != promised) throw Damage("a stream node's count is wrong");
  return live;
}

void StreamReader::read_fields(Container& node, bool shares_names) {
  fields_.clear();
  const std::size_t count = shares_names ? shared_names_.size() : field_count(node);
  for (std::size_t i = 0; i < count; ++i) {
    fields_.push_back(shares_names ? shared_names_[i] : node.next());
    fields_.push_back(node.next());
  }
  views_.clear();
  for (const packed::Text& field : fields_) views_.push_back(field.view());
}

void StreamReader::read_rest(Stream& stream, int version) {
  if (input_.number() != stream.entries.size()) throw Damage("a stream's length is wrong");
  const StreamId last_id = read_id();
  if (last_id < stream.last_id) throw Damage("a stream has an entry after its last ID");
  stream.last_id = last_id;
  if (version >= 2) {
    read_id();  // of the first entry
    stream.last_deleted = read_id();
    stream.entries_added = input_.number();
  }
  for (auto count = input_.count(); count > 0; --count) read_group(stream, version);
  if (version >= 4) pass_over_producers();
}

void StreamReader::read_group(Stream& stream, int version) {
  const std::string_view group_name = input_.text(room_);
  if (stream.group(group_name) != nullptr) {
    throw Damage("the group " + quoted(group_name) + " is there twice");
  }
  ConsumerGroup& group = stream.add_group(group_name);
  group.last_delivered = read_id();
  if (version < 2) {
    group.entries_read = stream.added_up_to(group.last_delivered);
  } else if (const std::uint64_t read = input_.number(); read <= INT64_MAX) {
    group.entries_read = read;
  }

  Unclaimed unclaimed(input_);
  for (auto count = input_.count(); count > 0; --count) {
    const std::string_view name = input_.text(room_);
    if (group.consumer(name) != nullptr) {
      throw Damage("the consumer " + quoted(name) + " is there twice");
    }
    ConsumerGroup::Consumer& consumer = group.add_consumer(name, read_time(input_));
    const Instant active = version < 3 ? consumer.seen : instant_or_never(input_.integer(8));
    if (active != never) consumer.active = active;
    unclaimed.claim(group, consumer, input_.count());
  }
  // Every delivery has an owner here, so those given back get the nameless one that Redis shows.
  if (const std::uint64_t given_back = version >= 5 ? input_.count() : 0; given_back > 0) {
    ConsumerGroup::Consumer* const nobody = group.consumer("");
    unclaimed.claim(group, nobody != nullptr ? *nobody : group.add_consumer("", {}), given_back);
  }
  if (!unclaimed.empty()) throw Damage("a pending entry has no consumer");
}

void StreamReader::pass_over_producers() {
  input_.number();  // for how long they are remembered
  input_.number();  // how many messages of each
  for (auto producers = input_.count(); producers > 0; --producers, ++producers_) {
    input_.text(room_);
    for (auto messages = input_.count(); messages > 0; --messages) {
      input_.text(room_);
      read_id();
    }
  }
  input_.number();  // messages added
  input_.number();  // duplicates found
}

}  // namespace mayfly::store::rdb

#include "store/rdb/importer.h"

#include <fmt/format.h>

#include <numeric>

#include "store/limit/room.h"
#include "store/run/workspace.h"
#include "store/shared/settings.h"
#include "store/store.h"

namespace mayfly::store::rdb {
namespace {

/// A record starts with one of these, or else with the type of a key.
enum Opcode : std::uint8_t {
  hash_template = 242,
  /// In Redis, a module's note on the next key. In Valkey, a slot that is moving in.
  key_note_or_slot_import = 243,
  slot_sizes = 244,
  function_library = 245,
  module_data = 247,
  idle_seconds = 248,
  use_frequency = 249,
  named_fact = 250,
  database_sizes = 251,
  deadline_millis = 252,
  deadline_seconds = 253,
  database_number = 254,
  end_of_dump = 255,
};

/// Those of Redis 8.10 and Valkey 9.2.
constexpr int newest_redis_format = 15;
constexpr int newest_valkey_format = 81;

/// Evicting instead would lose keys that the user means to keep.
void check_memory(Workspace& workspace) {
  Store& store = workspace.store();
  store.settle_heap(workspace.core());
  const std::size_t limit = data_limit(store);
  if (limit == 0 || store.used_memory() <= limit) return;
  throw Unsupported(fmt::format("the keys so far do not fit in maxmemory, which is {} bytes",
                                store.settings.memory_limit()));
}

}  // namespace

bool Importer::load_some(Workspace& workspace) {
  constexpr std::uint64_t most_work = 4096;
  const std::uint64_t last_offset = input_.offset() + (std::uint64_t{256} << 10);
  try {
    for (work_ = 0; stage_ != Stage::done && work_ < most_work && input_.offset() < last_offset;
         ++work_) {
      start_ = input_.offset();
      if (stage_ == Stage::header) {
        read_header();
      } else if (stage_ == Stage::record) {
        read_record(workspace);
      } else {
        read_collection_piece(workspace);
      }
    }
    check_memory(workspace);
  } catch (const Damage& damage) {
    report("is damaged", damage.what());
  } catch (const Unsupported& unsupported) {
    report("cannot be imported", unsupported.what());
  }
  return stage_ == Stage::done;
}

void Importer::read_header() {
  const std::string_view header = input_.take(std::min<std::uint64_t>(9, input_.left()));
  if (header.starts_with("VALKEY")) dialect_ = Dialect::valkey;
  const bool valkey = dialect_ == Dialect::valkey;
  const std::size_t magic_size = valkey ? 6 : 5;
  if (header.size() < 9 || !(valkey || header.starts_with("REDIS")) ||
      header.find_first_not_of("0123456789", magic_size) != std::string_view::npos) {
    throw Unsupported("it is not a dump of Redis or Valkey, as it starts with " + quoted(header));
  }
  const int format = std::stoi(std::string(header.substr(magic_size)));
  const int oldest = valkey ? 80 : 5;
  const int newest = valkey ? newest_valkey_format : newest_redis_format;
  if (format < oldest || format > newest) {
    throw Unsupported(fmt::format("it has {}'s format {}, and Mayfly reads {} to {}",
                                  valkey ? "Valkey" : "Redis", format, oldest, newest));
  }
  stage_ = Stage::record;
}

void Importer::read_record(Workspace& workspace) {
  switch (const std::uint8_t code = input_.byte()) {
    case deadline_millis: deadline_ = instant_or_never(input_.integer(8)); break;
    case deadline_seconds: deadline_ = instant_or_never(input_.integer(4) * 1000); break;
    case database_number: return select_database();
    case database_sizes: return reserve_keys(workspace);
    case end_of_dump: return read_end();

    case idle_seconds: input_.number(); break;
    case use_frequency: input_.byte(); break;
    case named_fact:
      input_.text(room_);
      input_.text(room_);
      break;
    case slot_sizes:
      for (int i = 0; i < 3; ++i) input_.number();
      break;
    case function_library: return pass_over_functions();

    case module_data: refuse_module("it holds data of the module type");
    case key_note_or_slot_import:
      throw Unsupported(dialect_ == Dialect::valkey
                            ? "it was saved during a slot migration; save it again after that"
                            : "it holds a module's metadata for a key");
    case hash_template:
      throw Unsupported(dialect_ == Dialect::valkey
                            ? "it holds replicated commands; use a dump made by SAVE or BGSAVE"
                            : "it holds hash templates; save it with plain hashes");
    default: read_key(workspace, code);
  }
}

void Importer::select_database() {
  const std::uint64_t index = input_.number();
  if (index >= database_count) {
    throw Unsupported(fmt::format("it has keys in database {}, and Mayfly has 0 to {}", index,
                                  database_count - 1));
  }
  db_ = static_cast<Db>(index);
}

void Importer::reserve_keys(Workspace& workspace) {
  // The count is a hint, so the tables that it gets are about as large as the file at most.
  constexpr std::uint64_t table_bytes_a_key = 16;
  const std::uint64_t keys =
      std::min(input_.number(), input_.size() / table_bytes_a_key - reserved_);
  input_.number();  // of those with deadlines
  reserved_ += keys;
  Store& store = workspace.store();
  for (Shard& shard : store.shards()) {
    if (shard[db_].size() == 0) shard[db_].index().reserve(keys / store.partition_count());
  }
}

/// A library is code that only FCALL could run, so leaving it out loses no data.
void Importer::pass_over_functions() {
  const std::string_view source = input_.text(room_);
  if (libraries_++ == 0) first_library_ = quoted(source.substr(0, source.find('\n')));
}

void Importer::read_end() {
  const std::uint64_t expected = input_.checksum();
  const auto stated = static_cast<std::uint64_t>(input_.integer(8));
  // A server with `rdbchecksum no` writes zero.
  if (stated != 0 && stated != expected) {
    throw Damage("the checksum there does not match the bytes before it");
  }
  start_ = input_.offset();
  // `redis-cli --rdb -` passes on the mark that ends a transfer.
  constexpr std::size_t mark_size = 40;
  const bool marked =
      input_.left() == mark_size &&
      input_.take(mark_size).find_first_not_of("0123456789abcdef") == std::string_view::npos;
  if (start_ != input_.size() && !marked) {
    throw Unsupported(
        "more follows the dump's end, as in an append-only file; use a dump made by "
        "SAVE or BGSAVE");
  }
  stage_ = Stage::done;
}

void Importer::read_key(Workspace& workspace, std::uint8_t code) {
  const std::optional<Encoding> encoding = encoding_of(code, dialect_);
  if (!encoding) refuse_type(code);
  key_ = input_.text(key_room_);
  if (workspace.find(db_, *key_)) throw Damage("the key is there twice");
  if (encoding->type != Type::string) {
    collection_.start(workspace.create(db_, *key_, encoding->type, 0, deadline_), *encoding);
    stage_ = Stage::collection;
    return;
  }
  const std::string_view value = input_.text(room_);
  const Entry entry = workspace.create(db_, *key_, Type::string, value.size(), deadline_);
  value.copy(entry.writable_payload().data(), value.size());
  count_key(entry, workspace.now());
  leave_key();
}

void Importer::read_collection_piece(Workspace& workspace) {
  const std::uint64_t members_before = collection_.members();
  const bool whole = collection_.read_piece();
  work_ += collection_.members() - members_before;
  if (!whole) return;
  const Entry& entry = collection_.entry();
  if (collection_.members() == 0 && entry.type() != Type::stream) {
    // Faults in old servers left such keys behind, and newer ones drop them too.
    workspace.erase(entry, Event::del);
  } else {
    workspace.changed(entry, std::nullopt);
    count_key(entry, workspace.now());
  }
  leave_key();
}

void Importer::count_key(const Entry& entry, Instant now) {
  ++keys_of_type_[static_cast<std::size_t>(entry.type())];
  if (deadline_ != never) ++with_deadline_;
  if (deadline_ < now) ++already_due_;
}

void Importer::leave_key() {
  key_.reset();
  deadline_ = never;
  stage_ = Stage::record;
}

void Importer::refuse_type(std::uint8_t code) {
  const bool of_module = code == 6 || code == 7;
  const bool array = code == 28 && dialect_ == Dialect::redis;
  if (!of_module && !array) {
    throw Unsupported(
        fmt::format("type {} is unknown: the file is damaged, or from a server with "
                    "types that Mayfly lacks",
                    code));
  }
  key_ = input_.text(key_room_);
  if (array) throw Unsupported("it is an array, a type that Mayfly lacks");
  refuse_module("it has the module type");
}

/// A module's type is a number: nine letters of six bits each, then a version.
void Importer::refuse_module(std::string_view what) {
  constexpr std::string_view letters =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  const std::uint64_t id = input_.number();
  std::string name;
  for (int shift = 58; shift >= 10; shift -= 6) name += letters[id >> shift & 63];
  throw Unsupported(fmt::format("{} {}, and Mayfly runs no modules", what, name));
}

void Importer::report(std::string_view verdict, std::string_view cause) const {
  const std::string place =
      key_ ? fmt::format(", in key {} of database {}", quoted(*key_), number(db_)) : "";
  throw std::runtime_error(fmt::format("{} {} at offset {}{}: {}. Nothing was imported.", path_,
                                       verdict, start_, place, cause));
}

double Importer::progress() const {
  return static_cast<double>(input_.offset()) /
         static_cast<double>(std::max<std::uint64_t>(input_.size(), 1));
}

std::string Importer::summary() const {
  std::string text = fmt::format(
      "{} keys from {} (",
      std::accumulate(keys_of_type_.begin(), keys_of_type_.end(), std::uint64_t{0}), path_);
  for (std::size_t type = 0; type < keys_of_type_.size(); ++type) {
    text += fmt::format("{} {}, ", name_of(static_cast<Type>(type)), keys_of_type_[type]);
  }
  return text + fmt::format("with a deadline {}, already due {})", with_deadline_, already_due_);
}

std::vector<std::string> Importer::omissions() const {
  std::vector<std::string> lines;
  if (libraries_ > 0) {
    lines.push_back(
        fmt::format("Function libraries were left out, as Mayfly has no FCALL: {} in "
                    "all, starting with {}",
                    libraries_, first_library_));
  }
  if (const std::uint64_t producers = collection_.streams().producers()) {
    lines.push_back(
        fmt::format("What streams remembered of their producers was left out, as "
                    "Mayfly has no XADD IDMP: {} in all",
                    producers));
  }
  return lines;
}

}  // namespace mayfly::store::rdb

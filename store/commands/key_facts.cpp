#include "store/call.h"
#include "store/limit/demand.h"
#include "store/types/set.h"

namespace mayfly::store {
namespace {

/// Describes the key without that counting as a use, a hit or a miss.
template <void (*describe)(Call&, const Entry&)>
void inspect(Call& call) {
  const Entry entry = call.workspace.find(call.db(), call.args[2]);
  entry ? describe(call, entry) : call.reply.null();
}

std::string_view encoding_of(const Entry& entry) {
  constexpr std::size_t longest_embstr = 44;
  if (entry.box() != nullptr) return entry.box()->encoding();
  if (entry.type() == Type::set) return Set(entry).encoding();
  if (entry.type() == Type::stream) return "stream";
  if (entry.type() != Type::string) return "listpack";
  if (resp::parse_integer(entry.payload())) return "int";
  return entry.payload().size() <= longest_embstr ? "embstr" : "raw";
}

void encoding(Call& call, const Entry& entry) { call.reply.bulk(encoding_of(entry)); }

[[noreturn]] void refuse_untracked(const std::string& what) {
  refuse("ERR " + what +
         " not tracked. Please note that when switching between policies at runtime LRU and LFU "
         "data will take some time to adjust.");
}

void idle_time(Call& call, const Entry& entry) {
  const Usage& usage = call.workspace.usage();
  if (usage.counted()) refuse_untracked("An LFU maxmemory policy is selected, idle time");
  call.reply.integer(
      std::chrono::floor<std::chrono::seconds>(usage.idle_time(entry.record())).count());
}

/// Keys never share a value.
void references(Call& call, const Entry&) { call.reply.integer(1); }

void frequency(Call& call, const Entry& entry) {
  const Usage& usage = call.workspace.usage();
  if (!usage.counted())
    refuse_untracked("An LFU maxmemory policy is not selected, access frequency");
  call.reply.integer(usage.frequency(entry.record()));
}

void footprint(Call& call, const Entry& entry) { call.reply.integer(footprint_of(entry)); }

void memory_usage(Call& call) {
  for (Options options(call.args, 3); !options.done();) {
    if (!options.take("samples", 1) || to_integer(options.next()) < 0) refuse_syntax();
  }
  inspect<footprint>(call);
}

constexpr Command object_commands[] = {
    {"object", nullptr, at_least(2), no_keys, 0, "Look at how a key is kept."},
    {"object|encoding", inspect<encoding>, exactly(3), second_key, reads,
     "Name the form in which a value is kept.",
     "Gives Valkey's name for the nearest form. A string's depends only on its bytes, and "
     "collections change form at other sizes."},
    {"object|idletime", inspect<idle_time>, exactly(3), second_key, reads,
     "Return the seconds since a key was last used.", "Starts again from zero after 38 days."},
    {"object|refcount", inspect<references>, exactly(3), second_key, reads,
     "Count the keys that share a value, which is always one."},
    {"object|freq", inspect<frequency>, exactly(3), second_key, reads,
     "Return a key's logarithmic count of uses, under an LFU policy."},
};

constexpr Command memory_commands[] = {
    {"memory", nullptr, at_least(2), no_keys, 0, "Look at the use of memory.", "Only USAGE."},
    {"memory|usage", memory_usage, at_least(3), second_key, reads,
     "Estimate the bytes that a key and its value take.",
     "The estimate is the same whatever SAMPLES says."},
};

}  // namespace

extern const Family object_family{"generic", object_commands};
extern const Family memory_family{"server", memory_commands};

}  // namespace mayfly::store

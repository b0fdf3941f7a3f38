#include "tests/fuzz/stored.h"

#include <spdlog/spdlog.h>

#include "store/disk/recovery.h"
#include "store/disk/stored_keys.h"
#include "store/run/workspace.h"
#include "store/store.h"
#include "store/types/stream.h"
#include "tests/durability/workload.h"

namespace mayfly::fuzz {
namespace {

using test::Words;

std::vector<Words> requests_in(std::string_view lines) {
  std::vector<Words> requests;
  for (const auto line : split(lines, ";")) requests.push_back(test::words_of(std::string(line)));
  return requests;
}

/// By type. K stands for the key, and G for each of a stream's groups.
const std::vector<Words> uses[] = {
    requests_in("GET K; APPEND K x"),
    requests_in("LRANGE K 0 -1; LINSERT K BEFORE a b; LREM K 0 a; RPOP K 2"),
    requests_in("SMEMBERS K; SADD K 1 a; SPOP K 2"),
    requests_in("ZRANGE K 0 -1 WITHSCORES; ZINCRBY K 1 a; ZRANK K a; ZPOPMAX K 2"),
    requests_in("HGETALL K; HPTTL K FIELDS 2 a b; HPEXPIRE K 5 FIELDS 1 b; HDEL K a; HSET K c d"),
    requests_in("XINFO STREAM K FULL; XINFO GROUPS K; XINFO CONSUMERS K G; XPENDING K G;"
                "XPENDING K G IDLE 1 - + 9; XADD K * a b; XADD K 1-* a b; XREVRANGE K + -;"
                "XREADGROUP GROUP G ann STREAMS K 0; XREADGROUP GROUP G ann STREAMS K >;"
                "XAUTOCLAIM K G bob 1 0 COUNT 2; XGROUP DELCONSUMER K G ann; XACK K G 1-1;"
                "XTRIM K MAXLEN 2; XINFO GROUPS K; FEED.INFO K"),
};

template <class Visit>
void for_each_key(store::Store& store, Visit visit) {
  for (store::Shard& shard : store.shards()) {
    for (std::size_t db = 0; db < store::database_count; ++db) {
      store::Keyspace& keyspace = *shard.keyspaces[db];
      for (std::size_t slot = 0; slot < keyspace.size(); ++slot) {
        visit(store::Entry(keyspace, static_cast<store::Db>(db), keyspace.roster()[slot], 0));
      }
    }
  }
}

}  // namespace

SmallRig::SmallRig(std::size_t partitions) : Rig(partitions), empty_bytes_(store().used_memory()) {
  spdlog::set_level(spdlog::level::off);
  settings.longest_value = settings.normal_output.hard = std::size_t{128} << 10;
  steady_step = store::Millis(250);
  while_busy = [this] { store().script.stopping = true; };
}

void SmallRig::with_workspace(const std::function<void(store::Workspace&)>& work) {
  store::Effects effects;
  store::Workspace workspace(store(), {}, store().all_partitions(),
                             {.time = now(), .replaying = true}, effects);
  work(workspace);
}

bool SmallRig::load(store::Loader& loader) {
  try {
    with_workspace([&](store::Workspace& workspace) {
      while (!loader.load_some(workspace)) {
      }
    });
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

Inputs SmallRig::stored_keys() {
  Inputs keys;
  for_each_key(store(), [&](const store::Entry& entry) {
    resp::Buffer bytes;
    constexpr std::size_t members_an_item = 3;
    for (store::Bookmark bookmark; !store::write_key(bytes, entry, bookmark, members_an_item);) {
    }
    keys.emplace_back(bytes.view());
  });
  return keys;
}

void SmallRig::use_every_key() {
  std::vector<Words> requests{{"SET", "news for the feeds", "1", "PX", "5"}};
  for_each_key(store(), [&](const store::Entry& entry) {
    Words groups{"none"};
    if (entry.type() == store::Type::stream) {
      for (const auto& group : entry.box<store::Stream>()->groups) groups.emplace_back(group.first);
    }
    requests.push_back({"SELECT", std::to_string(number(entry.db()))});
    for (const Words& use : uses[static_cast<std::size_t>(entry.type())]) {
      for (const std::string& group : groups) {
        for (std::string& word : requests.emplace_back(use)) {
          word = word == "K" ? std::string(entry.key()) : word == "G" ? group : word;
        }
        if (!std::ranges::contains(use, "G")) break;
      }
    }
  });
  require_whole_replies(pipeline(requests));
}

void SmallRig::wind_up() {
  constexpr int newcomer = 999;
  const Inputs keys = stored_keys();
  advance(std::chrono::seconds(1));
  reap();
  require_same(run("FLUSHALL", newcomer), test::ok, "FLUSHALL works");
  reap();
  // A database that was already empty keeps its last page.
  for (store::Shard& shard : store().shards()) {
    for (auto& keyspace : shard.keyspaces) {
      require(keyspace->size() == 0, "FLUSHALL leaves no key");
      keyspace = std::make_unique<store::Keyspace>(shard.graveyard);
    }
  }
  store().settle_heap({});
  require_same(std::to_string(store().committed_memory()), std::to_string(empty_bytes_),
               "an emptied store holds no memory");

  // Damage escapes, as a finding.
  SmallRig(1).with_workspace([&](store::Workspace& workspace) {
    for (const std::string& key : keys) store::load_keys(workspace, key);
  });
}

store::FrameWriter write_frames(store::Folder& folder, const std::string& name,
                                const store::FileIdentity& identity,
                                std::span<const std::string_view> frames) {
  store::FrameWriter writer(folder.open(name, store::Folder::Access::create), identity);
  for (const std::string_view payload : frames) {
    store::FrameDraft frame;
    frame.bytes().append(payload);
    writer.append(frame);
    writer.sync();
  }
  return writer;
}

void check_folder(store::Folder& folder) {
  std::optional<store::Recovery> recovery;
  try {
    recovery.emplace(folder);
  } catch (const store::Damage&) {
    return;
  }
  SmallRig rig(2);
  if (!rig.load(*recovery)) return;
  rig.use_every_key();
  rig.wind_up();
}

std::vector<Words> good_writes(SmallRig& rig, std::uint64_t seed) {
  test::Dice dice(seed);
  test::Workload workload(dice, rig.now(), true);
  std::vector<Words> writes;
  while (writes.size() < 16) {
    const Words request = workload.step().back();
    const store::Command* const command = store::command_named(request[0]);
    const bool plain = request.size() < 20 && command->name != "spop" &&
                       (command->is(store::writes) || command->run == nullptr);
    if (plain && !rig.send(request).starts_with('-')) writes.push_back(request);
  }
  return writes;
}

}  // namespace mayfly::fuzz

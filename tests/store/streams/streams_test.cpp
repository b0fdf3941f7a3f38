#include <catch2/catch.hpp>

#include "store/run/admission.h"
#include "store/store.h"
#include "store/types/stream.h"
#include "tests/support/dice.h"

using namespace mayfly::test;
using namespace mayfly::store;
using namespace std::chrono_literals;

namespace {

using Listing = std::vector<std::pair<StreamId, Words>>;

auto collect_into(Listing& listing) {
  return [&listing](const StreamEntry& entry) {
    Words& fields = listing.emplace_back(entry.id, Words{}).second;
    entry.for_each_field([&](std::string_view name, std::string_view value) {
      fields.insert(fields.end(), {std::string(name), std::string(value)});
    });
  };
}

std::string entry(const std::string& id, const std::string& value) {
  return "*2\r\n" + bulk(id) + bulks({"n", value});
}

std::string reading(const std::string& key, const std::string& id, const std::string& value) {
  return "*1\r\n*2\r\n" + bulk(key) + "*1\r\n" + entry(id, value);
}

std::string pending(const std::string& id, const std::string& owner, int idle, int deliveries) {
  return "*1\r\n*4\r\n" + bulk(id) + bulk(owner) + integer(idle) + integer(deliveries);
}

constexpr std::string_view one_field[] = {"n", "v"};

}  // namespace

TEST_CASE("a stream's entries are what a map would hold") {
  Dice dice(GENERATE(1U, 2U));
  const std::int64_t balance = heap::balance;
  {
    StreamEntries entries;
    std::map<StreamId, Words> model;
    StreamId last{1, 0};
    const auto recent = [&] {
      return StreamId{last.millis - dice.below(std::min<std::size_t>(last.millis, 300)),
                      dice.below(3)};
    };
    for (int step = 0; step < 8000; ++step) {
      if (dice.chance(70)) {
        last = dice.chance(50) ? *last.next() : StreamId{last.millis + 1, 0};
        const Words fields{dice.pick({"a", "a", "a", "5"}), dice.number(-200, 200), "b",
                           std::string(dice.below(dice.chance(1) ? 30'000 : 20), 'x')};
        entries.append(last, std::vector<std::string_view>(fields.begin(), fields.end()));
        model[last] = fields;
      } else if (const StreamId id = recent(); dice.chance(95)) {
        REQUIRE(entries.erase(id) == (model.erase(id) == 1));
      } else {
        const std::size_t most = dice.below(150);
        std::size_t removed = 0;
        std::erase_if(model, [&](auto& each) {
          if (each.first >= id || removed >= most) return false;
          ++removed;
          return true;
        });
        REQUIRE(entries.trim(most, id) == removed);
      }
      REQUIRE(entries.size() == model.size());
      if (step % 40 != 0) continue;
      const StreamId low = recent();
      Listing up;
      Listing down;
      StreamEntries(entries).ascend(low, last, SIZE_MAX, collect_into(up));
      entries.descend(low, last, SIZE_MAX, collect_into(down));
      REQUIRE((up == Listing(model.lower_bound(low), model.end())));
      REQUIRE((down == Listing(up.rbegin(), up.rend())));
    }
  }
  CHECK(heap::balance == balance);
}

TEST_CASE("an entry counts as acknowledged once every group is done with it") {
  Stream stream;
  const Instant now(7ms);
  for (int i = 0; i < 200; ++i) stream.append(now, one_field);
  CHECK(stream.trim_acknowledged() == 0);

  ConsumerGroup& quick = stream.add_group("quick");
  ConsumerGroup& slow = stream.add_group("slow");
  quick.last_delivered = stream.last_id;
  CHECK(stream.trim_acknowledged() == 0);
  slow.last_delivered = {7, 149};
  quick.record({7, 100}, {&quick.add_consumer("ann", now), now, 1});
  CHECK(stream.trim_acknowledged(30) == 30);
  CHECK(stream.trim_acknowledged() == 70);
  quick.acknowledge({7, 100});
  CHECK(stream.trim_acknowledged() == 50);
  CHECK((stream.first_id() == StreamId{7, 150}));
}

TEST_CASE("a copy of a stream shares nothing with it, and is freed in slices") {
  const std::int64_t balance = heap::balance;
  auto stream = std::make_unique<Stream>();
  ConsumerGroup& group = stream->add_group("g");
  auto& ann = group.add_consumer("ann", {});
  for (int i = 0; i < 5000; ++i)
    group.record(*stream->append(Instant(1ms), one_field), {&ann, {}, 3});
  std::unique_ptr<Boxed> copy = stream->clone();
  stream.reset();

  ConsumerGroup& copied = *static_cast<Stream&>(*copy).group("g");
  CHECK(copied.delivery_of({1, 4999})->owner == copied.consumer("ann"));
  CHECK(copied.consumer("ann")->pending.size() == 5000);
  int slices = 1;
  for (Budget budget(100); !copy->dismantle(budget); budget = Budget(100)) ++slices;
  CHECK(slices > 50);
  copy.reset();
  CHECK(heap::balance == balance);
}

TEST_CASE("a long trim and a destroyed group take effect at once, and are freed in slices") {
  Rig rig(1);
  const Graveyard& graveyard = rig.store().shards()[0].graveyard;
  rig.run("EVAL \"for i = 1, 20000 do redis.call('XADD', 's', i, 'f', i) end\" 0");
  rig.run("XGROUP CREATE s g 0");
  rig.run("XREADGROUP GROUP g ann STREAMS s >");

  CHECK(rig.run("XGROUP DESTROY s g") == integer(1));
  CHECK(rig.run("XINFO GROUPS s") == bulks({}));
  CHECK(rig.run("XTRIM s MINID 20000") == integer(19999));
  CHECK(rig.run("XRANGE s - +") == "*1\r\n*2\r\n" + bulk("20000-0") + bulks({"f", "20000"}));
  CHECK(rig.run("XLEN s") == integer(1));
  CHECK(graveyard.size() == 2);
  rig.reap();
  CHECK(graveyard.size() == 0);
}

TEST_CASE("automatic IDs follow the clock and never go back with it") {
  Rig rig;
  rig.set_time(Instant(500ms));
  CHECK(rig.run("XADD s * n v") == bulk("500-0"));
  CHECK(rig.run("XADD s * n v") == bulk("500-1"));
  rig.set_time(Instant(400ms));
  CHECK(rig.run("XADD s * n v") == bulk("500-2"));
  rig.set_time(Instant(501ms));
  CHECK(rig.run("XADD s * n v") == bulk("501-0"));
}

TEST_CASE("trimming with ~ is exact, up to its limit") {
  Rig rig;
  rig.pipeline(std::vector<Words>(10'500, {"XADD", "s", "1-*", "n", "v"}));
  CHECK(rig.run("XTRIM s MAXLEN ~ 0 LIMIT 7") == integer(7));
  CHECK(rig.run("XTRIM s MINID ~ 1-10") == integer(3));
  CHECK(rig.run("XTRIM s MAXLEN ~ 0") == integer(10'000));
  rig.run("XADD s MAXLEN ~ 5 LIMIT 0 * n v");
  CHECK(rig.run("XLEN s") == integer(5));
}

TEST_CASE("idle times and delivery counts follow each read and claim") {
  Rig rig;
  const auto listed = [&] { return rig.run("XPENDING s g - + 9"); };
  rig.run("XADD s 1-1 n v");
  rig.run("XGROUP CREATE s g 0");
  rig.run("XREADGROUP GROUP g ann STREAMS s >");
  rig.advance(30ms);
  CHECK(listed() == pending("1-1", "ann", 30, 1));
  rig.run("XREADGROUP GROUP g ann STREAMS s 0");
  rig.advance(9ms);
  CHECK(rig.run("XCLAIM s g bob 10 1-1") == "*0\r\n");
  CHECK(listed() == pending("1-1", "ann", 9, 2));
  rig.run("XCLAIM s g bob 9 1-1 IDLE 4");
  CHECK(listed() == pending("1-1", "bob", 4, 3));
  rig.run("XAUTOCLAIM s g ann 4 - JUSTID");
  CHECK(listed() == pending("1-1", "ann", 0, 3));
  rig.run("XCLAIM s g bob 0 1-1 RETRYCOUNT 8");
  CHECK(listed() == pending("1-1", "bob", 0, 8));

  rig.run("XGROUP DELCONSUMER s g ann");
  rig.advance(5ms);
  rig.run("XREADGROUP GROUP g bob STREAMS s >");
  rig.advance(2ms);
  CHECK(rig.run("XINFO CONSUMERS s g") == "*1\r\n*8\r\n" + bulk("name") + bulk("bob") +
                                              bulk("pending") + integer(1) + bulk("idle") +
                                              integer(2) + bulk("inactive") + integer(7));
}

TEST_CASE("an entry wakes every plain reader and the longest waiting consumer of each group") {
  Rig rig(GENERATE(1U, 4U));
  for (const std::string key : {"a", "b", "c"}) rig.run("XGROUP CREATE " + key + " g $ MKSTREAM");
  rig.run("XADD c 1-1 n old");
  rig.run("XGROUP SETID c g $");
  CHECK(rig.run("XREADGROUP GROUP g ann BLOCK 0 STREAMS a b c > > >", 3).empty());
  CHECK(rig.run("XREADGROUP GROUP g bob BLOCK 50 STREAMS c >", 2).empty());
  CHECK(rig.run("XREAD BLOCK 0 STREAMS absent b c $ $ $", 4).empty());
  CHECK(rig.run("XREAD BLOCK 0 STREAMS c 5-0", 5).empty());
  rig.run("XADD c 2-1 n new");
  CHECK(rig.take_mail(3) == reading("c", "2-1", "new"));
  CHECK(rig.take_mail(4) == reading("c", "2-1", "new"));
  rig.advance(51ms);
  CHECK(rig.take_mail(2) == null_array);
  CHECK(rig.take_mail(5).empty());
  CHECK(rig.run("XPENDING c g - + 9") == pending("2-1", "ann", 51, 1));
}

TEST_CASE("a group's blocked reader hears that its stream has gone, and a plain one waits on") {
  Rig rig(GENERATE(1U, 4U));
  for (const std::string key : {"a", "b", "c"}) rig.run("XGROUP CREATE " + key + " g $ MKSTREAM");
  rig.run("XREADGROUP GROUP g ann BLOCK 0 STREAMS a b c > > >", 2);
  rig.run("XREAD BLOCK 0 STREAMS b $", 3);
  const std::string removal = GENERATE("DEL b", "PEXPIRE b 5", "FLUSHALL", "RENAME b d", "SET b x");
  rig.run(removal);
  rig.advance(10ms);
  rig.reap();
  CHECK(rig.take_mail(2).starts_with(removal == "SET b x" ? "-WRONGTYPE" : "-NOGROUP"));
  rig.run("DEL b");
  rig.run("XADD b 1-1 n v");
  CHECK(rig.take_mail(3) == reading("b", "1-1", "v"));
}

TEST_CASE("a read that names one entry many times is refused at the output limit") {
  Rig rig;
  rig.store().settings.normal_output.hard = 5000;
  rig.send({"XADD", "s", "1-1", "n", std::string(3000, 'x')});
  rig.run("XGROUP CREATE s g 0");
  const std::string refusal = error("ERR reply exceeds client-output-buffer-limit");
  CHECK(rig.run("XREAD STREAMS s s s 0 0 0") == refusal);
  CHECK(rig.run("XCLAIM s g ann 0 1-1 1-1 1-1 FORCE") == refusal);
  CHECK(rig.run("XREADGROUP GROUP g ann STREAMS s s s 0 0 0") == refusal);
}

TEST_CASE("only a read with BLOCK holds up the rest of its client's pipeline") {
  Rig rig;
  Batch batch(rig.store(), CoreId{});
  batch.args = {"XREAD", "STREAMS", "s", "0"};
  CHECK(admit(batch, rig.session(1), 0));
  batch.args.insert(batch.args.end(), {"XREAD", "Block", "0", "STREAMS", "s", "0"});
  CHECK_FALSE(admit(batch, rig.session(1), 4));
}

#include "store/run/blocking.h"

#include <catch2/catch.hpp>

#include "store/store.h"
#include "tests/support/comparison.h"

using namespace mayfly::test;
using namespace std::chrono_literals;

namespace {

struct Waiting : Rig {
  Waiting() : Rig(GENERATE(1U, 4U)) {}

  void block(int client, const std::string& line) { REQUIRE(run(line, client).empty()); }
  std::size_t blocked() { return mayfly::store::blocked_client_count(store()); }
  void transact(const Words& lines) {
    run("MULTI");
    for (const std::string& line : lines) run(line);
    run("EXEC");
  }
};

}  // namespace

TEST_CASE("waiters are served first come, first served, whichever keys they name") {
  Waiting rig;
  rig.block(4, "BLPOP {a} {b} {c} 0");
  rig.block(2, "BRPOP {c} 0");
  rig.block(3, "BLMPOP 0 3 {d} {c} {c} LEFT COUNT 2");
  rig.block(5, "BLPOP {c} {a} 0");
  CHECK(rig.run("RPUSH {c} 1 2 3") == integer(3));
  CHECK(rig.take_mail(4) == bulks({"{c}", "1"}));
  CHECK(rig.take_mail(2) == bulks({"{c}", "3"}));
  CHECK(rig.take_mail(3) == "*2\r\n" + bulk("{c}") + bulks({"2"}));
  CHECK(rig.blocked() == 1);

  rig.run("RPUSH {b} left alone");
  rig.run("RPUSH {a} 4");
  CHECK(rig.take_mail(5) == bulks({"{a}", "4"}));
  CHECK(rig.run("LLEN {b}") == integer(2));
  CHECK(rig.blocked() == 0);
}

TEST_CASE("a waiter is served before the pusher's next command") {
  Waiting rig;
  rig.block(2, "BLPOP a b c d 0");
  CHECK(rig.pipeline({{"RPUSH", "d", "1"}, {"LPOP", "d"}, {"RPUSH", "a", "2"}, {"LPOP", "a"}}) ==
        integer(1) + null + integer(1) + bulk("2"));
  CHECK(rig.take_mail(2) == bulks({"d", "1"}));
}

TEST_CASE("one push runs down a chain of blocked moves, and round a ring only once") {
  Waiting rig;
  for (int i = 0; i < 20; ++i) {
    rig.block(i + 2,
              "BRPOPLPUSH k" + std::to_string(i) + " k" + std::to_string((i + 1) % 20) + " 0");
  }
  rig.run("LPUSH k7 job");
  for (int i = 0; i < 20; ++i) CHECK(rig.take_mail(i + 2) == bulk("job"));
  CHECK(rig.run("LRANGE k7 0 -1") == bulks({"job"}));
}

TEST_CASE("a blocked move to a key of another type fails and leaves the element to the next") {
  Waiting rig;
  rig.block(2, "BLMOVE from to LEFT LEFT 0");
  rig.block(3, "BLPOP from 0");
  rig.run("SET to text");
  rig.run("LPUSH from job");
  CHECK(rig.take_mail(2).starts_with("-WRONGTYPE"));
  CHECK(rig.take_mail(3) == bulks({"from", "job"}));
}

TEST_CASE("a waiter sees only what a transaction leaves") {
  Waiting rig;
  rig.block(2, "BLPOP a b 0");
  rig.transact({"RPUSH a gone", "LPOP a", "RPUSH b gone", "SET b text"});
  CHECK(rig.blocked() == 1);
  rig.transact({"LPUSH a 1", "LPUSH a 2"});
  CHECK(rig.take_mail(2) == bulks({"a", "2"}));
}

TEST_CASE("a waiter times out, no sooner than asked, and takes nothing") {
  Waiting rig;
  rig.block(2, "BLPOP a b c 0.25");
  rig.block(3, "BLMOVE a d LEFT LEFT 0.0001");
  rig.block(4, "BLPOP e 0");
  rig.advance(249ms);
  CHECK(rig.take_mail(2).empty());
  CHECK(rig.take_mail(3) == null_array);
  rig.advance(2ms);
  CHECK(rig.take_mail(2) == null_array);
  rig.run("RPUSH a job");
  CHECK(rig.run("LLEN a") == integer(1));
  rig.advance(1000h);
  CHECK(rig.blocked() == 1);
}

TEST_CASE("a waiter that has disconnected takes nothing") {
  Waiting rig;
  rig.block(2, "BLPOP a b 0");
  rig.block(3, "BLPOP a 0");
  rig.session(2).waiter->abandoned = true;
  rig.run("RPUSH a 1 2");
  CHECK(rig.take_mail(3) == bulks({"a", "1"}));
  CHECK(rig.run("LLEN a") == integer(1));
}

TEST_CASE("a list that arrives under the awaited name wakes its waiter") {
  Waiting rig;
  rig.block(2, "BLPOP other awaited 0");
  rig.run("RPUSH made job");
  const Words arrival = GENERATE(Words{"RENAME made awaited"}, Words{"COPY made awaited"},
                                 Words{"COPY made awaited DB 1", "SWAPDB 0 1"},
                                 Words{"COPY made awaited DB 1", "SELECT 1", "MOVE awaited 0"});
  for (const std::string& line : arrival) {
    CHECK(rig.blocked() == 1);
    rig.run(line);
  }
  CHECK(rig.take_mail(2) == bulks({"awaited", "job"}));
}

TEST_CASE("keys that SWAPDB brings at once are served in the order of their names") {
  Waiting rig;
  const Words names = words_of("a b c d e f g h");
  int client = 2;
  for (const std::string& name : names) rig.block(client++, "BLMOVE " + name + " all LEFT RIGHT 0");
  rig.run("SELECT 1");
  for (const std::string& name : names) rig.send({"RPUSH", name, name});
  rig.run("SWAPDB 0 1");
  rig.run("SELECT 0");
  CHECK(rig.run("LRANGE all 0 -1") == bulks(names));
}

TEST_CASE("CLIENT UNBLOCK ends a wait as a timeout or an error") {
  Waiting rig;
  rig.block(2, "BLPOP a b c 0");
  rig.block(3, "BRPOPLPUSH a b 0");
  CHECK(rig.run("CLIENT UNBLOCK 2") == integer(1));
  CHECK(rig.run("CLIENT UNBLOCK 2") == integer(0));
  CHECK(rig.run("CLIENT UNBLOCK 3 ERROR") == integer(1));
  CHECK(rig.take_mail(2) == null_array);
  CHECK(rig.take_mail(3).starts_with("-UNBLOCKED"));
  rig.run("RPUSH a job");
  CHECK(rig.run("LLEN a") == integer(1));
}

TEST_CASE("waiters get the replies and cause the events that they do in Valkey") {
  CHECK(differences({{words_of("BLMOVE a b RIGHT LEFT 0"), Match::exact, 2},
                     {words_of("BLMPOP 0 2 c b LEFT COUNT 5"), Match::exact, 3},
                     {words_of("BRPOP a c 0"), Match::exact, 4},
                     {words_of("BRPOPLPUSH a a 0"), Match::exact, 5},
                     {words_of("RPUSH a 1 2 3")},
                     {words_of("LRANGE a 0 -1")}}) == "");
}

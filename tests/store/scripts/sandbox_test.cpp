#include <catch2/catch.hpp>

#include "store/store.h"
#include "tests/support/rig.h"

namespace mayfly::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;
using namespace std::chrono_literals;

std::string eval(Rig& rig, const std::string& source) { return rig.send({"EVAL", source, "0"}); }

std::string digest_of(Rig& rig, const std::string& source) {
  return rig.send({"EVAL", "return redis.sha1hex(ARGV[1])", "0", source}).substr(5, 40);
}

bool is_cached(Rig& rig, const std::string& digest) {
  return rig.send({"SCRIPT", "EXISTS", digest}) == "*1\r\n:1\r\n";
}

TEST_CASE("a script reaches no file, process, module or bytecode") {
  Rig rig;
  for (const std::string name : {"io", "require", "package", "module", "dofile", "loadfile",
                                 "debug", "getfenv", "setfenv", "newproxy"}) {
    CHECK_THAT(eval(rig, "return " + name), Contains("nonexistent global variable"));
  }
  CHECK(eval(rig, "local n = {} for k in pairs(os) do n[#n + 1] = k end return n") ==
        bulks({"clock"}));
  CHECK(eval(rig, "return select(2, loadstring(string.dump(function() end)))") ==
        bulk("bytecode cannot be loaded"));
  CHECK(eval(rig,
             "local p = {string.dump(function() end)} "
             "return select(2, load(function() return table.remove(p) end))") ==
        bulk("bytecode cannot be loaded"));
  CHECK_THAT(eval(rig, "\033Lua"), Contains("bytecode cannot be loaded"));
}

TEST_CASE("no table that one script can reach and the next can see is writable") {
  Rig rig;
  CHECK(eval(rig, R"(
    local seen, writable = {[KEYS] = true, [ARGV] = true}, 0
    local function try(t)
      if type(t) ~= 'table' or seen[t] then return end
      seen[t] = true
      if pcall(function() t.x = 1 end) or pcall(rawset, t, 'x', 1) or pcall(table.insert, t, 1) or
         pcall(setmetatable, t, {}) then writable = writable + 1 end
      try(getmetatable(t))
      try(select(2, pairs(t)))
      for _, value in pairs(t) do try(value) end
    end
    try(_G) try(getmetatable(''))
    return {writable, seen[cjson], seen[string]})") == "*3\r\n:0\r\n:1\r\n:1\r\n");
}

TEST_CASE("settings that a script changes are back for the next, even if it failed") {
  Rig rig;
  const std::string change =
      "cjson.encode_number_precision(2) collectgarbage('setpause', 900) math.randomseed(5) "
      "redis.setresp(3) redis.call('select', 3) redis.call('set', 'k', 1) ";
  CHECK(eval(rig, change + "return cjson.encode(1.2345)") == bulk("1.2"));
  CHECK_THAT(eval(rig, change + "error('no')"), StartsWith("-ERR"));
  CHECK(eval(rig,
             "return math.floor(math.random() * 1e6) == 524839 and "
             "math.floor(math.random() * 1e6) == 272854") == null);
  CHECK(eval(rig, "return cjson.encode(1.2345)") == bulk("1.2345"));
  CHECK(eval(rig, "return collectgarbage('setpause', 200)") == integer(200));
  CHECK(eval(rig, "return redis.call('get', 'k') == false") == integer(1));
}

TEST_CASE("a script past a bound fails, and the next has room again") {
  Rig rig(1);
  const std::string twins = "local t = {('x'):rep(1e6)} for i = 1, 12 do t = {t, t} end ";
  const auto [source, error] = GENERATE_COPY(table<std::string, std::string>({
      {"return ('x'):rep(2^30)", "not enough memory"},
      {"local s = ('x'):rep(1e6) while true do s = s .. s end", "not enough memory"},
      {"local resume, hoard = coroutine.wrap(function() end), {} "
       "local function fill(size) for i = 1, 1e9 do hoard = {hoard, size .. i} end end "
       "local function pass(...) "
       "  local huge, small = ('x'):rep(1e6), ('x'):rep(1e3) "
       "  pcall(math.max, ...) collectgarbage() collectgarbage('stop') "
       "  pcall(fill, huge) pcall(fill, small) resume(...) "
       "end pass(('x'):rep(7000):byte(1, -1))",
       "not enough memory"},
      {twins + "return cjson.encode(t)", "not enough memory"},
      {twins + "return cmsgpack.pack(t)", "not enough memory"},
      {twins + "return t", "reply is too large"},
      {"cjson.encode_sparse_array(false, 0) return cjson.encode({[2^30] = 1})",
       "not enough memory"},
      {"return cjson.decode('[' .. ('{},'):rep(3e6) .. '1]')", "not enough memory"},
      {R"(return cjson.decode('["\\"\\\\",' .. ('{},'):rep(3e6) .. '1]'))", "not enough memory"},
      {"local t = {} t[1] = t return t", "nested too deeply"},
      {"return cmsgpack.unpack(('\\145'):rep(1e5))", "nested too deeply"},
      {"local function f() return 1 + f() end return f()", "stack overflow"},
      {"return ('a'):rep(3e5):find(('a?'):rep(3e5))", "pattern too complex"},
  }));
  CHECK_THAT(eval(rig, source), StartsWith("-ERR") && Contains(error));
  CHECK(eval(rig, "return collectgarbage('count') < 40 * 1024") == integer(1));
}

TEST_CASE("EVAL's least recently used script gives way, and a loaded one never") {
  Rig rig;
  const std::string loaded = digest_of(rig, "return 'loaded'");
  const std::string used = digest_of(rig, "return 'used'");
  const std::string idle = digest_of(rig, "return 'idle'");
  for (const std::string name : {"loaded", "used", "idle"}) eval(rig, "return '" + name + "'");
  rig.send({"SCRIPT", "LOAD", "return 'loaded'"});
  for (int i = 0; i < 499; ++i) {
    REQUIRE(eval(rig, "return " + std::to_string(i)) == integer(i));
    if (i == 250) rig.send({"EVALSHA", used, "0"});
  }
  CHECK(is_cached(rig, loaded));
  CHECK(is_cached(rig, used));
  CHECK_FALSE(is_cached(rig, idle));
}

TEST_CASE("a full script cache refuses more until it is flushed") {
  Rig rig;
  const std::string comment = "--" + std::string(std::size_t{20} << 20, 'x');
  CHECK(eval(rig, comment + "0") == null);
  CHECK_THAT(rig.send({"SCRIPT", "LOAD", comment + "1"}), StartsWith("$40"));
  CHECK_THAT(rig.send({"SCRIPT", "LOAD", comment + "2"}), Contains("does not fit"));
  rig.run("SCRIPT FLUSH");
  CHECK_THAT(rig.send({"SCRIPT", "LOAD", comment + "2"}), StartsWith("$40"));
}

TEST_CASE("past the time limit clients get BUSY, and SCRIPT KILL ends any script that only read") {
  Rig rig(GENERATE(1U, 4U));
  const std::string source = GENERATE(
      "while true do end", "while true do pcall(function() while true do end end) end",
      "local function spin() while true do end end while true do xpcall(spin, spin) end",
      "coroutine.resume(coroutine.create(function() while true do end end)) return 1",
      "coroutine.resume(coroutine.create(function() while true do end end)) "
      "redis.pcall('set', 'k', 1)",
      "local function f(n) if n > 0 then coroutine.wrap(f)(n - 1) coroutine.wrap(f)(n - 1) end end "
      "f(60)",
      "return ('a'):rep(200):find(('a*'):rep(20) .. 'b')",
      "return ('a'):rep(200):match(('.-'):rep(20) .. 'b')",
      "pcall(string.gsub, ('a'):rep(200), ('a?'):rep(99) .. 'b', '')",
      "for _ in ('('):rep(900):rep(900):gmatch('%b()') do end");
  rig.steady_step = 1s;
  Words heard;
  rig.while_busy = [&] { heard = {rig.run("GET k", 2), rig.run("SCRIPT KILL", 2)}; };
  CHECK_THAT(eval(rig, source), StartsWith("-ERR Script killed by user with SCRIPT KILL"));
  CHECK(heard == Words{error(store::busy_with_script), ok});
  CHECK(rig.run("GET k", 2) == null);
  CHECK_THAT(rig.run("SCRIPT KILL", 2), StartsWith("-NOTBUSY"));
}

TEST_CASE("a script that wrote cannot be killed, and ends early only for a shutdown") {
  Rig rig;
  rig.steady_step = 1s;
  const std::string source = "redis.call('incr', 'k') for i = 1, 1e5 do end return 7";
  std::string heard;
  rig.while_busy = [&] { heard = rig.run("SCRIPT KILL", 2); };
  CHECK(eval(rig, source) == integer(7));
  CHECK_THAT(heard, StartsWith("-UNKILLABLE"));

  rig.while_busy = nullptr;
  CHECK(eval(rig, "for i = 1, 1e5 do end return 8") == integer(8));

  rig.while_busy = [&] {
    CHECK(rig.run("SHUTDOWN", 2) == error(store::busy_with_script));
    rig.run("SHUTDOWN NOSAVE", 2);
    rig.store().script.stopping = rig.shut_down;
  };
  CHECK_THAT(eval(rig, source), Contains("shutting down"));
}

TEST_CASE("a time limit of zero, under either name, is none") {
  Rig rig;
  rig.steady_step = 1h;
  bool busy = false;
  rig.while_busy = [&] { busy = true; };
  CHECK(rig.run("CONFIG SET busy-reply-threshold 0") == ok);
  CHECK(rig.run("CONFIG GET lua-time-limit") == bulks({"lua-time-limit", "0"}));
  CHECK(eval(rig, "for i = 1, 1e5 do end return 1") == integer(1));
  CHECK_FALSE(busy);
}

}  // namespace
}  // namespace mayfly::test

#include "tests/durability/workload.h"

#include <sstream>

namespace mayfly::test {
namespace {

// In a form, `a|b` is a choice, `_` a space, and a word in angle brackets one of these.
const std::map<std::string, std::string> placeholders = {
    {"<string>", "s0|s1|s2|s3|s0|s1|s2|s3|l0"},
    {"<list>", "l0|l1|l2"},
    {"<set>", "e0|e1|e2"},
    {"<zset>", "z0|z1|z2"},
    {"<hash>", "h0|h1|h2"},
    {"<stream>", "x0|x1"},
    {"<key>", "<string>|<list>|<set>|<zset>|<hash>|<stream>"},
    {"<value>", "a|b|c|d|7|-12|1.5|" + std::string(70, 'v')},
    {"<score>", "0|1|-2.5|0.1|1e300|inf|-inf"},
    {"<end>", "LEFT|RIGHT"},
    {"<group>", "g0|g0|g1"},
    {"<consumer>", "ann|bob"},
    {"<millis>", "1|20|150|900|100000"},
    {"<lifetime>", "PX_<millis>|PXAT_<instant>|EX_1"},
    {"<fields>", "FIELDS_2_<value>_<value>"},
};

const Words forms = {
    "SET <string> <value> |||NX|XX|GET |KEEPTTL|<lifetime>",
    "SETNX|GETSET|APPEND|DELIFEQ <string> <value>",
    "SETEX|PSETEX <string> <millis> <value>",
    "GETEX <string> PERSIST|<lifetime>",
    "INCR|DECR|GETDEL <string>",
    "INCRBY|DECRBY|INCRBYFLOAT <string> 3|0.1",
    "SETRANGE <string> 0|9 <value>",
    "MSET|MSETNX <string> <value> <string> <value>",
    "MSETEX 2 <string> <value> <string> <value> <lifetime>",
    "DEL|UNLINK <key> <key>",
    "EXPIRE|PEXPIRE <key> <millis>|0 ||NX|GT|LT",
    "PEXPIREAT_<key>_<instant>|EXPIREAT_<key>_4000000000|PERSIST_<key>",
    "RENAME|RENAMENX|COPY <list>_<list>|<hash>_<hash>|<stream>_<stream>|<key>_spare|s0_s1",
    "COPY <key> spare DB 0|1 REPLACE",
    "MOVE <key> 0|1",
    "LPUSH|RPUSH|RPUSH|LPUSHX|RPUSHX <list> <value> <value>|<many>",
    "LPOP|RPOP <list> |2",
    "LSET|LREM <list> 0|1|-1 <value>",
    "LINSERT <list> BEFORE|AFTER <value> <value>",
    "LTRIM <list> 1 -2|3",
    "LMOVE_<list>_<list>_<end>_<end>|RPOPLPUSH_<list>_<list>|LMPOP_2_<list>_<list>_<end>",
    "SADD <set> <value> <value>|<many>|<many>",
    "SREM <set> <value> <value>",
    "SMOVE <set> <set> <value>",
    "SPOP <set> |3|1000",
    "FEED.CREATE_x1_MATCH_nothing|FEED.DROP_x1|FEED.DROP_x1",
    "SUNIONSTORE|SINTERSTORE|SDIFFSTORE <set> <set> <set>",
    "ZADD <zset> ||NX|GT <score>_<value>_<score>_<value>|<many>",
    "ZINCRBY <zset> <score> <value>",
    "ZREM <zset> <value>",
    "ZPOPMIN_<zset>|ZPOPMAX_<zset>_2|ZMPOP_2_<zset>_<zset>_MIN",
    "ZREMRANGEBYRANK_<zset>_0_1|ZREMRANGEBYSCORE_<zset>_0_5|ZREMRANGEBYLEX_<zset>_[a_[c",
    "ZUNIONSTORE|ZINTERSTORE|ZDIFFSTORE <zset> 2 <zset> <zset>|<set> ||WEIGHTS_0.1_3",
    "ZRANGESTORE <zset> <zset> 0 3",
    "HSET|HMSET <hash> <value>_<value>|<many>",
    "HSETNX|HINCRBY|HINCRBYFLOAT <hash> <value> 7",
    "HDEL_<hash>_<value>|HGETDEL_<hash>_<fields>|HPERSIST_<hash>_<fields>",
    "HEXPIRE|HPEXPIRE <hash> <millis>|0 <fields>",
    "HPEXPIREAT_<hash>_<instant>|HEXPIREAT_<hash>_4000000000 <fields>",
    "HSETEX <hash> KEEPTTL|<lifetime>|<lifetime> FIELDS 2 <value> 1 <value> 2",
    "HGETEX <hash> PERSIST|<lifetime> <fields>",
    "XADD <stream> |||MAXLEN_~_5|MINID_<instant> * <value> <value> ||<many>",
    "XADD <stream> * field <value>",
    "XDEL_<stream>_<id>_<id>_<id>|XTRIM_<stream>_MAXLEN_3|XSETID_<stream>_<instant>",
    "XGROUP CREATE <stream> <group> 0|$ MKSTREAM",
    "XGROUP SETID_<stream>_<group>_0|DESTROY_<stream>_g1",
    "XGROUP CREATECONSUMER|DELCONSUMER <stream> <group> <consumer>",
    "XREADGROUP GROUP <group> <consumer> |COUNT_1|NOACK STREAMS <stream> >|>|0",
    "XREADGROUP GROUP g0 <consumer> STREAMS x0 x1 > >",
    "XACK <stream> <group> <id> <id> <id>",
    "XCLAIM <stream> <group> <consumer> 0|10 <id> <id> |FORCE|JUSTID|IDLE_5|LASTID_<id>",
    "XAUTOCLAIM <stream> <group> <consumer> 0|10 0 |COUNT_1|JUSTID",
};

const Words blocking_forms = {
    "BLPOP|BRPOP <list> <list> 0",
    "BLMOVE_<list>_<list>_<end>_<end>_0|BRPOPLPUSH_<list>_<list>_0|BLMPOP_0_1_<list>_<end>",
    "BZPOPMIN_<zset>_0|BZPOPMAX_<zset>_<zset>_0|BZMPOP_0_1_<zset>_MAX",
    "XREADGROUP GROUP g0 <consumer> BLOCK 0 STREAMS <stream> >",
};

const std::string rare_form = "FLUSHDB|FLUSHALL|SWAPDB_0_1|SWAPDB_0_1|SWAPDB_1_0";

/// Takes each command as its length and then its words, and may end in an error halfway.
const std::string run_commands = R"(
  local at, replies = 1, {}
  while at <= #ARGV do
    replies[#replies + 1] = redis.call(unpack(ARGV, at + 1, at + ARGV[at]))
    at = at + ARGV[at] + 1
  end
  return replies)";

}  // namespace

const Words describe_store = {"EVAL", R"(
  local function flat(value)
    if type(value) ~= 'table' then return tostring(value) end
    local parts = {}
    for i, part in ipairs(value) do parts[i] = flat(part) end
    return '[' .. table.concat(parts, ' ') .. ']'
  end
  local function sorted(...)
    local names = redis.call(...)
    table.sort(names)
    return names
  end
  local read = {
    string = function(key) return redis.call('GET', key) end,
    list = function(key) return redis.call('LRANGE', key, 0, -1) end,
    set = function(key) return sorted('SMEMBERS', key) end,
    zset = function(key) return redis.call('ZRANGE', key, 0, -1, 'WITHSCORES') end,
    hash = function(key)
      local fields = sorted('HKEYS', key)
      for i, name in ipairs(fields) do
        local deadline = redis.call('HPEXPIRETIME', key, 'FIELDS', 1, name)[1]
        fields[i] = {name, redis.call('HGET', key, name), deadline}
      end
      return fields
    end,
    stream = function(key)
      local facts = redis.call('XINFO', 'STREAM', key, 'FULL', 'COUNT', 0)
      for _ = 1, 4 do table.remove(facts, 3) end -- How it is laid out in memory.
      return facts
    end,
  }
  local lines = {}
  for db = 0, 1 do
    redis.call('SELECT', db)
    for _, key in ipairs(sorted('KEYS', '*')) do
      local kind = redis.call('TYPE', key).ok
      if kind ~= 'none' then
        lines[#lines + 1] = flat{db, key, kind, redis.call('PEXPIRETIME', key), read[kind](key)}
      end
    end
    for _, key in ipairs(redis.call('FEED.LIST')) do lines[#lines + 1] = flat{db, key, 'feed'} end
  end
  redis.call('SELECT', 15)
  return table.concat(lines, '\n') .. '\nballast ' .. redis.call('DBSIZE'))",
                              "0"};

Words add_ballast(std::size_t keys) {
  return {"EVAL", "redis.call('SELECT', 15) for i = 1, ARGV[1] do redis.call('SET', i, i) end", "0",
          std::to_string(keys)};
}

Words as_script(const std::vector<Words>& commands) {
  Words script{"EVAL", run_commands, "0"};
  for (const Words& command : commands) {
    script.push_back(std::to_string(command.size()));
    script.insert(script.end(), command.begin(), command.end());
  }
  return script;
}

std::vector<Words> Workload::step() {
  std::vector<Words> requests{{"SELECT", dice_.chance(75) ? "0" : "1"}};
  if (dice_.chance(15)) {
    requests.insert(requests.end(), {{"MULTI"}, write(), blocking_write(), write(), {"EXEC"}});
  } else if (dice_.chance(10)) {
    requests.push_back(as_script({write(), write(), write()}));
  } else {
    requests.push_back(write());
  }
  return requests;
}

Words Workload::blocking_write() { return expand(dice_.pick(blocking_forms)); }

Words Workload::write() {
  const Words command = expand(dice_.chance(1) ? rare_form : dice_.pick(forms));
  if (command[0] == "SPOP" && repeatable_) return {"SPOP", command[1], "100000"};
  return dice_.chance(5) && command[0] != "SWAPDB" ? dice_.mutate(command) : command;
}

Words Workload::expand(const std::string& form) {
  Words words;
  std::istringstream parts(form);
  for (std::string part; parts >> part;) {
    Words choices;
    std::istringstream alternatives(part + "|");
    for (std::string choice; std::getline(alternatives, choice, '|');) choices.push_back(choice);
    std::string choice = dice_.pick(choices);
    std::ranges::replace(choice, '_', ' ');

    const std::int64_t now = store::unix_millis(now_);
    if (choice == "<instant>") {
      words.push_back(dice_.chance(40) ? dice_.number(now - 1, now + 1)
                                       : dice_.number(now, now + 500));
    } else if (choice == "<id>") {
      words.push_back(std::to_string(now / 10 * 10 - 10 * dice_.between(0, 6)) + "-0");
    } else if (choice == "<many>") {
      // Now and then enough to leave the packed forms.
      for (int left = dice_.chance(10) ? 1100 : 6; left > 0; --left) {
        words.push_back(dice_.number(0, 2000));
      }
    } else if (placeholders.contains(choice) || choice.contains(' ')) {
      const Words more = expand(placeholders.contains(choice) ? placeholders.at(choice) : choice);
      words.insert(words.end(), more.begin(), more.end());
    } else if (!choice.empty()) {
      words.push_back(choice);
    }
  }
  return words;
}

}  // namespace mayfly::test

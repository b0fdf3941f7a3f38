// A script on the first line, and an argument on each further one.

#include "tests/fuzz/stored.h"

namespace mayfly::fuzz {
namespace {

void check(std::string_view input) {
  const auto lines = split(input, "\n");
  test::Words request{"EVAL", std::string(lines[0]), "0"};
  request.insert(request.end(), lines.begin() + 1, lines.end());
  SmallRig rig(1);
  require_whole_replies(rig.send(request));
  require_same(rig.run("EVAL \"return redis.call('ECHO', ('a'):rep(2))\" 0"), test::bulk("aa"),
               "a script does not disturb the next");
  rig.wind_up();
}

/// Changes one line, so that the script survives changes to its arguments.
std::string mutate(std::string_view input, std::uint64_t seed, const Scramble& scramble) {
  const auto lines = split(input, "\n");
  const std::string_view line = lines[seed / 8 % lines.size()];
  return std::string(input).replace(static_cast<std::size_t>(line.data() - input.data()),
                                    line.size(), scramble(std::string(line)));
}

Inputs seeds() {
  const std::string reply = "redis.setresp(3) return cjson.decode(ARGV[1])\n";
  return {
      "return {struct.unpack(unpack(ARGV))}\n>bH!4i3c0sfdx<lT\nabcdefghijklmnopqrstuvwxyz012345\n2",
      "return {struct.unpack(ARGV[1], struct.pack(unpack(ARGV)))}\n<Bc0 I8 s d\n3\nabc\n-7\nz\n1.5",
      "return struct.size(ARGV[1])\n!8bdi16c20",
      "return cmsgpack.pack(cmsgpack.unpack(ARGV[1]))\n\x93\x01\x81\xa1k\xc3\xcbzzzzzzzz",
      "return {cmsgpack.unpack_limit(unpack(ARGV))}\n\xcd\x01\x02\xd9\x02xy\xc0\x91\xff\n2\n0",
      "return {cmsgpack.unpack_one(unpack(ARGV))}\n\xc4\x01z\xd3zzzzzzzz\n3",
      "return cjson.encode(cjson.decode(ARGV[1]))\n{\"a\":[1,2.5e3,null,true,\"\\u00e9\"]}",
      reply + R"([{"map":{"a":{"double":1}}},{"ok":"a"},{"set":{"b":1}},{"err":"e"}])",
      reply + R"([{"big_number":"1"},{"verbatim_string":{"format":"txt","string":"s"}}])",
      "return {string.format(unpack(ARGV)), bit.tohex(ARGV[2], ARGV[3])}\n%5d %x %q\n1\n2\nc",
      "return {redis.pcall(unpack(ARGV)), redis.sha1hex(ARGV[1])}\nZADD\nz\n1\na",
      "return redis.error_reply(ARGV[1])\n-CODE text",
      "return pcall(loadstring(ARGV[1]))\nlocal t = {} t[1] = t return cmsgpack.pack(t), t",
      "local f = coroutine.wrap(function() while true do pcall(error) end end) f()",
      "#!lua flags=no-writes,allow-oom",
  };
}

}  // namespace

const Target scripts_target{"scripts", check, seeds, mutate};

}  // namespace mayfly::fuzz

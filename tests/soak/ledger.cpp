#include "tests/soak/ledger.h"

#include "tests/durability/workload.h"

namespace mayfly::test::soak {
namespace {

/// In a command, `#` stands for a number, `?` for a member, and `@` for a deadline.
struct Topic {
  /// Together these show all of its state.
  Words reads;
  Words writes;
};

const std::vector<Topic> topics = {
    {{"MGET a b", "PEXPIRETIME a", "PEXPIRETIME b"},
     {"SET a #", "SET b #", "INCR a", "INCR b", "MSET a # b #", "DEL a b", "COPY a b REPLACE",
      "PEXPIREAT a @", "PEXPIREAT b @"}},
    {{"LRANGE in 0 -1", "LRANGE out 0 -1", "PEXPIRETIME out"},
     {"RPUSH in #", "RPUSH in #", "RPUSH out #", "LPOP in", "LPOP out", "BLPOP out in 0.005",
      "BLMOVE in out LEFT RIGHT 0.005", "PEXPIREAT out @"}},
    {{"HGET hash p", "HGET hash q", "HPEXPIRETIME hash FIELDS 1 p", "HPEXPIRETIME hash FIELDS 1 q"},
     {"HINCRBY hash ? #", "HINCRBY hash ? #", "HDEL hash ?", "HPEXPIREAT hash @ FIELDS 1 ?"}},
    {{"SISMEMBER set p", "SISMEMBER set q", "SISMEMBER moved p", "SISMEMBER moved q"},
     {"SADD set ?", "SMOVE set moved ?", "SMOVE moved set ?", "SREM moved ?"}},
    {{"ZSCORE zset p", "ZSCORE zset q", "XRANGE stream - +"},
     {"ZINCRBY zset # ?", "ZREM zset ?", "XADD stream MAXLEN 2 1-* n #"}},
};

const std::vector<Way> ways = {Way::resp2, Way::resp2, Way::resp3, Way::tls, Way::caf};

/// Deadlines are multiples of this, so the model's clock needs few ticks.
constexpr std::int64_t grain_millis = 20;

template <class Clock = std::chrono::system_clock>
Micros now() {
  return std::chrono::floor<std::chrono::microseconds>(Clock::now().time_since_epoch()).count();
}

/// Changes only when the wall clock is stepped. A pause between two readings only lowers it.
Micros clock_offset() {
  Micros offset = INT64_MIN;
  for (int i = 0; i < 10; ++i) {
    const Micros wall = now();
    offset = std::max(offset, wall - now<std::chrono::steady_clock>());
  }
  return offset;
}

/// The clock as one more client. It ticks as each possible deadline comes, and as it is over.
std::vector<Operation> ticks(Micros from, Micros to) {
  std::vector<Operation> ticks;
  for (std::int64_t millis = from / 1000; millis <= to / 1000; ++millis) {
    if (!ticks.empty() && millis % grain_millis > 1) continue;
    ticks.push_back({{{"@time", std::to_string(millis)}}, millis * 1000, millis * 1000, Words()});
  }
  return ticks;
}

std::vector<Words> as_transaction(std::vector<Words> commands) {
  commands.insert(commands.begin(), {"MULTI"});
  commands.push_back({"EXEC"});
  return commands;
}

}  // namespace

/// Works on one connection.
class Ledger::Clerk {
 public:
  Clerk(Ledger& ledger, std::size_t number, Player& player)
      : ledger_(ledger), number_(number), player_(player), line_(player.connect(ways[number])) {}

  void work() {
    do {
      if (ways[number_] != Way::caf && dice_.chance(2)) return hang_up();
      dice_.chance(10) ? swap_if_unchanged() : exchange();
    } while (player_.goes_on());
  }

 private:
  /// An operation that has been recorded, and how many replies it gets.
  struct Awaited {
    std::size_t topic;
    std::size_t place;
    std::size_t replies;
  };

  std::vector<Operation>& record(std::size_t topic) { return ledger_.histories_[topic][number_]; }

  Words pick_command(const Topic& topic, bool may_block) {
    Words command = words_of(dice_.pick(dice_.chance(30) ? topic.reads : topic.writes));
    if (command[0].starts_with("BL") && !may_block) return pick_command(topic, false);
    for (std::string& word : command) {
      if (word == "#") word = dice_.number(1, 999'999);
      if (word == "?") word = dice_.pick({"p", "q"});
      if (word == "@") {
        word = std::to_string((now() / 1000 / grain_millis + dice_.between(0, 3)) * grain_millis);
      }
    }
    return command;
  }

  std::vector<Awaited> send_pipeline(bool may_block) {
    std::vector<Words> requests;
    std::vector<Awaited> awaited;
    const Micros sent = now();
    for (std::size_t left = 1 + dice_.below(8); left > 0; --left) {
      const std::size_t topic = dice_.below(topics.size());
      std::vector<Words> commands(dice_.chance(75) ? 1 : 3);
      for (Words& command : commands) command = pick_command(topics[topic], may_block);
      std::vector<Words> sending = commands;
      if (commands.size() > 1) {
        sending =
            dice_.chance(50) ? as_transaction(commands) : std::vector<Words>{as_script(commands)};
      }
      requests.insert(requests.end(), sending.begin(), sending.end());
      awaited.push_back({topic, record(topic).size(), sending.size()});
      record(topic).push_back({commands, sent});
    }
    line_->write(requests);
    return awaited;
  }

  void exchange() {
    for (const Awaited& each : send_pipeline(true)) {
      for (std::size_t i = 1; i < each.replies; ++i) line_->read();
      Operation& operation = record(each.topic)[each.place];
      operation.reply = scalars_of(line_->read());
      operation.ended = now();
    }
  }

  /// The outcome is unknown, but settled once the server has forgotten the connection.
  void hang_up() {
    const std::string id = line_->run("CLIENT ID").text;
    const std::vector<Awaited> awaited = send_pipeline(false);
    line_.reset();
    line_ = player_.connect();
    line_->run("CLIENT KILL ID " + id);
    while (!line_->run("CLIENT LIST ID " + id).text.empty()) player_.dawdle(2);
    for (const Awaited& each : awaited) record(each.topic)[each.place].ended = now();
  }

  /// If EXEC runs, the key must still hold what was read after WATCH.
  void swap_if_unchanged() {
    const std::string seen = scalars_of(line_->send({{"WATCH", "a"}, {"GET", "a"}})).at(0);
    const Words write{"SET", "b", dice_.number(1, 999'999)};
    Operation& operation = record(0).emplace_back(Operation{{{"GET", "a"}, write}, now()});
    if (line_->send(as_transaction({write})).type == resp::Type::null) return record(0).pop_back();
    operation.reply = {seen, "OK"};
    operation.ended = now();
  }

  Ledger& ledger_;
  std::size_t number_;
  Player& player_;
  Dice& dice_ = player_.dice;
  std::unique_ptr<Line> line_;
};

void Ledger::start_afresh(Line& line) {
  line.run("DEL a b in out hash set moved zset stream");
  states_.assign(topics.size(), Model());
  histories_.assign(topics.size(), History(ways.size()));
  since_ = now();
  clock_offset_ = clock_offset();
}

std::vector<Role> Ledger::roles() {
  std::vector<Role> roles;
  roles.reserve(ways.size());
  for (std::size_t number = 0; number < ways.size(); ++number) {
    roles.emplace_back([this, number](Player& player) { Clerk(*this, number, player).work(); });
  }
  return roles;
}

void Ledger::audit(Line& line) {
  const Micros quiet = now();
  std::vector<Operation> readings;
  for (std::size_t topic = 0; topic < topics.size(); ++topic) {
    Operation reading{.sent = now()};
    for (const std::string& read : topics[topic].reads) reading.commands.push_back(words_of(read));
    reading.reply = scalars_of(line.send(as_transaction(reading.commands)));
    reading.ended = now();
    readings.push_back(reading);
  }
  // Times from before and after a step of the clock cannot be compared.
  if (std::abs(clock_offset() - clock_offset_) > 1000) return start_afresh(line);

  const Micros until = now();
  for (std::size_t topic = 0; topic < topics.size(); ++topic) {
    History history = std::exchange(histories_[topic], History(ways.size()));
    for (std::vector<Operation>& client : history) {
      for (Operation& operation : client) {
        operation.ended = std::min(operation.ended, quiet);
        ++(operation.reply ? answered : of_unknown_outcome);
      }
    }
    history.insert(history.end(), {{readings[topic]}, ticks(since_, until)});
    states_[topic] = linearize(states_[topic], history);
  }
  since_ = until;
}

}  // namespace mayfly::test::soak

#include "tests/support/comparison.h"

#include <algorithm>
#include <cstdio>

#include "resp/reader.h"
#include "tests/support/child_process.h"
#include "tests/support/socket_client.h"

namespace mayfly::test {
namespace {

using resp::Reply;

bool precedes(const Reply& a, const Reply& b) {
  if (a.text != b.text) return a.text < b.text;
  return std::ranges::lexicographical_compare(a.elements, b.elements, precedes);
}

void put_in_order(Reply& reply, bool pairs) {
  for (Reply& element : reply.elements) put_in_order(element, pairs);
  if (pairs && reply.elements.size() % 2 == 0) {
    std::vector<Reply> joined(reply.elements.size() / 2);
    for (std::size_t i = 0; i < reply.elements.size(); ++i) {
      joined[i / 2].elements.push_back(std::move(reply.elements[i]));
    }
    reply.elements = std::move(joined);
  }
  if (pairs && !reply.elements.empty() && reply.elements[0].elements.empty()) return;
  std::ranges::sort(reply.elements, precedes);
}

bool alike(const Reply& a, const Reply& b, Match match) {
  if (a.type != b.type) return false;
  if (!a.elements.empty() || !b.elements.empty()) {
    return std::ranges::equal(a.elements, b.elements, [match](const Reply& x, const Reply& y) {
      return alike(x, y, match);
    });
  }
  if (a == b || a.type == resp::Type::error) return a == b;
  if (match == Match::shape) return true;
  const std::int64_t slack = match == Match::close_millis ? 5000 : 5;
  return match >= Match::close_seconds && a.type == resp::Type::integer && a.number >= 0 &&
         b.number >= 0 && std::abs(a.number - b.number) <= slack;
}

bool alike(std::string_view ours, std::string_view theirs, Match match) {
  if (ours == theirs) return true;
  // Decoding hides which of the two nulls a reply is.
  if (match == Match::exact || ours.substr(0, 1) != theirs.substr(0, 1)) return false;
  while (!ours.empty() && !theirs.empty()) {
    Reply a = resp::read_reply(ours).value();
    Reply b = resp::read_reply(theirs).value();
    if (match == Match::unordered || match == Match::unordered_pairs) {
      for (Reply* reply : {&a, &b}) put_in_order(*reply, match == Match::unordered_pairs);
    }
    if (!alike(a, b, match)) return false;
  }
  return ours.empty() && theirs.empty();
}

std::string readable(std::string_view bytes, std::size_t longest) {
  std::string text;
  for (const char c : bytes.substr(0, longest)) {
    if (c != '\r') text += c == '\n' ? ' ' : c < ' ' ? '?' : c;
  }
  return bytes.size() > longest ? text + "..." : text;
}

/// Two rigs and the peer, all starting empty.
class Comparison {
 public:
  Comparison(std::uint16_t port, resp::Protocol protocol, const std::string& notify)
      : port_(port), protocol_(protocol), listener_(port) {
    listener_.run("FLUSHALL");
    listener_.send({"CONFIG", "SET", "notify-keyspace-events", notify});
    listener_.run(listen);
    for (Rig& rig : rigs_) {
      rig.settings.notify = store::NotifyFlags::parse(notify).value();
      rig.run(listen, listener);
    }
  }

  /// Describes the difference, if there is one.
  std::string step(const Probe& probe) {
    join(probe.client).write(probe.words);
    const auto now = std::chrono::floor<store::Millis>(std::chrono::system_clock::now());
    std::map<int, std::string> theirs;
    for (Rig& rig : rigs_) {
      rig.set_time(now);
      std::map<int, std::string> ours{{probe.client, rig.send(probe.words, probe.client)}};
      for (const auto& [number, client] : clients_) ours[number] += rig.take_mail(number);
      ours[listener] = rig.take_mail(listener);
      if (theirs.empty()) theirs = read_as_many(ours);

      for (const auto& [number, bytes] : ours) {
        if (alike(bytes, theirs[number], number == listener ? Match::exact : probe.match)) continue;
        return (number == listener ? "events" : "client " + std::to_string(number)) +
               (&rig == rigs_ ? ", 1 partition" : ", 4 partitions") +
               "\n  Mayfly: " + readable(bytes, 900) +
               "\n  Valkey: " + readable(theirs[number], 900);
      }
    }
    return "";
  }

 private:
  static constexpr int listener = 999;
  static constexpr const char* listen = "PSUBSCRIBE __key*";

  SocketClient& join(int number) {
    const auto [client, added] = clients_.try_emplace(number, port_);
    if (added && protocol_ == resp::Protocol::resp3) {
      client->second.run("HELLO 3");
      for (Rig& rig : rigs_) rig.session(number).protocol = protocol_;
    } else if (added) {
      client->second.run("PING");
    }
    return client->second;
  }

  /// A reply that only the peer sends shows up as a difference in the client's next one.
  std::map<int, std::string> read_as_many(const std::map<int, std::string>& ours) {
    std::map<int, std::string> theirs;
    for (auto& [number, client] : clients_) {
      for (std::string_view rest = ours.at(number); resp::skip_reply(rest);) {
        theirs[number] += client.try_read(SocketClient::patience).value_or("+(nothing)\r\n");
      }
    }
    listener_.write({"PING"});
    for (std::string push; (push = listener_.read()).starts_with("*4");) theirs[listener] += push;
    return theirs;
  }

  std::uint16_t port_;
  resp::Protocol protocol_;
  Rig rigs_[2] = {Rig(1), Rig(4)};
  SocketClient listener_;
  std::map<int, SocketClient> clients_;
};

std::string history(std::span<const Probe> script) {
  std::string text;
  for (const Probe& probe : script.last(std::min<std::size_t>(script.size(), 12))) {
    text += "  " + std::to_string(probe.client) + ">";
    for (const std::string& word : probe.words) {
      text += " " + (word.empty() ? "''" : readable(word, 40));
    }
    text += "\n";
  }
  return text;
}

}  // namespace

std::string differences(const std::vector<Probe>& script, const std::string& notify) {
  const char* const program = std::getenv("MAYFLY_PEER_SERVER");
  if (program == nullptr || *program == '\0') {
    std::fputs("Skipped a comparison with Valkey: MAYFLY_PEER_SERVER is not set.\n", stderr);
    return "";
  }
  const ServerProcess peer(program, {"--bind", "127.0.0.1", "--save", "", "--appendonly", "no"});
  for (const auto protocol : {resp::Protocol::resp2, resp::Protocol::resp3}) {
    Comparison comparison(peer.port(), protocol, notify);
    for (std::size_t done = 0; done < script.size();) {
      const std::string difference = comparison.step(script[done++]);
      if (difference.empty()) continue;
      return "command " + std::to_string(done) + " in RESP" +
             std::to_string(static_cast<int>(protocol)) + "\n" +
             history(std::span(script).first(done)) + difference;
    }
  }
  return "";
}

std::string differences(std::uint64_t seed, std::size_t count,
                        const std::function<Probe(Dice&)>& generate, const std::string& notify) {
  Dice dice(seed);
  std::vector<Probe> script;
  while (script.size() < count) script.push_back(generate(dice));
  const std::string difference = differences(script, notify);
  return difference.empty() ? "" : "seed " + std::to_string(seed) + ", " + difference;
}

}  // namespace mayfly::test

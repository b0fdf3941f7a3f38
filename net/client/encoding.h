#pragma once

#include "mayfly/calls.h"
#include "resp/writer.h"

/// Calls as packed commands, and packed replies as results.
namespace mayfly::client {

void pack(resp::Writer& out, const Get& call);
void pack(resp::Writer& out, const Set& call);
void pack(resp::Writer& out, const Delete& call);
void pack(resp::Writer& out, const Expire& call);
void pack(resp::Writer& out, const TimeToLive& call);
void pack(resp::Writer& out, const Increment& call);
void pack(resp::Writer& out, const Command& call);
void pack(resp::Writer& out, const Transaction& call);

template <class Call>
void pack(resp::Writer& out, const Batch<Call>& batch) {
  for (const Call& call : batch.calls) pack(out, call);
}

/// Takes one reply from the front of `replies`. Throws resp::ProtocolError if it is malformed.
template <class Result>
caf::expected<Result> unpack_one(std::string_view& replies);
template <>
caf::expected<Reply> unpack_one(std::string_view& replies);

/// Keeps of a call only what reading its replies needs.
template <class Call>
auto reader_for(const Call&) {
  return [](std::string_view replies) { return unpack_one<typename Call::Result>(replies); };
}

template <class Call>
auto reader_for(const Batch<Call>& batch) {
  return [count = batch.calls.size()](std::string_view replies) {
    Results<typename Call::Result> results;
    results.reserve(count);
    while (results.size() < count) results.push_back(unpack_one<typename Call::Result>(replies));
    return caf::expected<decltype(results)>(std::move(results));
  };
}

caf::expected<Results<Reply>> unpack_transaction(std::string_view replies, std::size_t calls);

inline auto reader_for(const Transaction& transaction) {
  return [calls = transaction.calls.size()](std::string_view replies) {
    return unpack_transaction(replies, calls);
  };
}

}  // namespace mayfly::client

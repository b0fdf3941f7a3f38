// Everything beside the forecast.
import { historyChart } from "./charts.js";
import { byId, bytes, compact, millis, nameText, several, show, showRows, sum, timeOfDay, whole } from "./text.js";

/** How many seconds of history are kept. */
export const remembered = 120;

const drawCommands = historyChart("commands-chart", remembered, (rate) => `${compact(rate)}/s`);
const drawExpired = historyChart("expired-chart", remembered, (rate) => `${compact(rate)}/s`);
const drawLag = historyChart("lag-chart", remembered, millis);
const drawMemory = historyChart("memory-chart", remembered, bytes);

/** @param {"commands" | "expired" | "evicted"} count @param {State} from @param {State} to */
export function rate(count, from, to) {
  return from === to ? 0 : (to[count] - from[count]) / (to.clock - from.clock);
}

/** NaN if nothing expired. @param {State} from @param {State} to */
function meanLag(from, to) {
  return (to.lag.sum - from.lag.sum) / (sum(to.lag.counts) - sum(from.lag.counts) || NaN);
}

/** @param {Lag} from @param {Lag} to */
function describeWorstLag(from, to) {
  const counts = to.counts.map((count, index) => count - from.counts[index]);
  const bound = to.bounds.find((_, index) => sum(counts.slice(0, index + 1)) >= 0.99 * sum(counts));
  return bound === undefined ? `Over 1% took more than ${millis(Math.max(...to.bounds))}` : `99% within ${millis(bound)}`;
}

/** @param {State[]} history Oldest first, and not empty. */
export function showTiles(history) {
  const [first, now] = [history[0], history[history.length - 1]];
  const before = history.at(-2) ?? now;
  /** @param {(from: State, to: State) => number} measure */
  const points = (measure) =>
    history.slice(1).map((state, index) => ({ x: state.clock - now.clock, y: measure(history[index], state) }));
  /** @param {"commands" | "expired"} count */
  const present = (count) => (before === now ? "–" : compact(Math.round(rate(count, before, now))));

  show("commands", present("commands"));
  show("commands-note", several(now.clients, "client"));
  drawCommands(points((from, to) => rate("commands", from, to)));

  const backlog = sum(now.partitions.map((partition) => partition.backlog));
  show("expired", present("expired"));
  show("expired-note", `${compact(backlog)} overdue · ${compact(Math.round(rate("evicted", before, now)))}\u00a0evicted/s`);
  drawExpired(points((from, to) => rate("expired", from, to)));

  const lag = meanLag(first, now);
  show("lag", Number.isNaN(lag) ? "–" : millis(lag));
  show("lag-note", Number.isNaN(lag) ? "Nothing expired lately" : describeWorstLag(first.lag, now.lag));
  drawLag(points(meanLag));

  show("memory", bytes(now.memory.used));
  show("memory-limit", now.memory.limit > 0 ? `of ${bytes(now.memory.limit)}` : "no limit");
  show("memory-note", `${bytes(now.memory.resident)} resident`);
  drawMemory(points((_, to) => to.memory.used));
}

/** @param {State} state */
export function showPartitions({ partitions }) {
  const keys = partitions.map((partition) => partition.keys);
  const most = Math.max(1, ...keys);
  const excess = (most * keys.length) / sum(keys) - 1;
  show("balance", keys.length > 1 && sum(keys) > 0 ? `The fullest is ${(excess * 100).toFixed(1)}% above the mean` : "");
  showRows("partitions", partitions.map((partition, index) => {
    const bar = document.createElement("div");
    bar.className = "bar";
    bar.style.width = `${(100 * partition.keys) / most}%`;
    return [["quiet", `${index}`], ["", bar], ["number", whole(partition.keys)], ["number", bytes(partition.bytes)]];
  }));
}

/** @param {{ name: Name, db: number }} key */
function keyCell({ name, db }) {
  const cell = document.createDocumentFragment();
  if (db !== 0) cell.append(Object.assign(document.createElement("span"), { className: "quiet", textContent: `db${db} ` }));
  cell.append(Object.assign(document.createElement("bdi"), { textContent: nameText(name) }));
  return cell;
}

/** @param {State} state */
export function showFeeds({ feeds: { count, largest } }) {
  byId("feed-table").hidden = count === 0;
  byId("no-feeds").hidden = count > 0;
  show("feed-count", count > largest.length ? `The ${largest.length} largest backlogs of ${whole(count)}` : "");
  showRows("feeds", largest.map((feed) => [
    ["name", keyCell(feed)],
    ["number", whole(feed.groups)],
    ["number", whole(feed.dropped)],
    ["number", whole(feed.backlog)],
  ]));
}

/** @param {State} state */
export function showTail({ tail }) {
  const events = [...(tail?.events ?? [])].reverse();
  show("skipped", tail?.skipped ? `A sample: ${whole(tail.seen)} caught, ${whole(tail.skipped)} skipped` : "");
  show("no-events", tail ? "Waiting for events that match." : "Too many other filters are in use. Waiting for one to end.");
  byId("no-events").hidden = events.length > 0;
  showRows("events", events.map((event) => [["quiet", timeOfDay(event.time)], ["", event.event], ["name", keyCell(event)]]));
}

// The keys that fall due in the next minute, hour and day.
import { forecastChart } from "./charts.js";
import { byId, duration, several, show, sum, timeOfDay, whole } from "./text.js";

// A storm is a second in which at least so many keys fall due, and so many times the usual number.
const leastStorm = 1000;
const stormFactor = 10;

const charts = /** @type {const} */ ([
  ["minute", forecastChart("minute-chart", 60)],
  ["hour", forecastChart("hour-chart", 3600)],
  ["day", forecastChart("day-chart", 86400)],
]);

/** The keys due in a typical second. @param {View} view */
function medianRate({ keys, width }) {
  return [...keys].sort((a, b) => a - b)[keys.length >> 1] / width;
}

/** Each bin's busiest second. @param {View} view */
const peaksOf = (view) => view.peaks.map((keys, index) => ({ keys, after: view.peaksAfter[index] }));

/** @param {Counted} forecast @param {number} after */
function when(forecast, after) {
  return after === 0 ? "now" : `in ${duration(after)}, at ${timeOfDay((forecast.now + after) * 1000)}`;
}

/** @param {string} headline @param {string} subline */
function announce(headline, subline, stormy = false) {
  show("headline", headline);
  show("subline", subline);
  byId("headline").classList.toggle("storm", stormy);
}

/** @param {Counted} forecast @param {number} stormSize @param {string} holdings */
function summarise(forecast, stormSize, holdings) {
  const peaks = Object.values(forecast.views).flatMap(peaksOf).sort((a, b) => a.after - b.after);
  const largest = peaks.reduce((most, peak) => (peak.keys > most.keys ? peak : most));
  const next = peaks.find((peak) => peak.keys >= stormSize);
  if (largest.keys === 0) return announce("Nothing falls due in the next day", holdings);
  if (next === undefined) {
    const busiest = `The busiest second has ${several(largest.keys, "key")}, ${when(forecast, largest.after)}.`;
    return announce("No storm in the next day", `${busiest} ${holdings}`);
  }
  // A storm that lasts a few seconds is one storm.
  const sooner = largest.after - next.after > 60 ? `A smaller one comes first: ${whole(next.keys)} keys ${when(forecast, next.after)}. ` : "";
  announce(`Storm ahead: ${whole(largest.keys)} keys in one second, ${when(forecast, largest.after)}`, sooner + holdings, true);
}

/** @param {Counted} forecast @param {View} view @param {number} stormSize */
function barsOf(forecast, view, stormSize) {
  return peaksOf(view).map((peak, index) => {
    const storm = peak.keys >= stormSize ? peak.keys : 0;
    const lines = [several(view.keys[index], "key")];
    if (view.width > 1 && peak.keys > 0) {
      lines.push(`Busiest second: ${whole(peak.keys)} at ${timeOfDay((forecast.now + peak.after) * 1000)}`);
    }
    const title = `${duration(view.width)} from ${timeOfDay((forecast.now + index * view.width) * 1000)}`;
    return { calm: view.keys[index] - storm, storm, title, lines };
  });
}

/** @param {State} state @param {number} expiryRate Keys a second, lately. */
export function showForecast({ forecast, partitions }, expiryRate) {
  const keys = sum(partitions.map((partition) => partition.keys));
  const timed = sum(partitions.map((partition) => partition.timed));
  const holdings = keys === 0 ? "The store is empty. Keys with a deadline will appear here."
    : `${whole(timed)} of ${several(keys, "key")} ${timed === 1 ? "has" : "have"} a deadline.`;
  if (forecast.views === null) {
    announce(`Counting deadlines: ${Math.floor(forecast.progress * 100)}%`, partitions.length > 0 ? holdings : "");
    show("counted", "");
    for (const [name, draw] of charts) {
      show(`${name}-total`, "–");
      draw([]);
    }
    return;
  }

  const usualRate = Math.max(expiryRate, ...Object.values(forecast.views).map(medianRate));
  const stormSize = Math.max(leastStorm, stormFactor * usualRate);
  summarise(forecast, stormSize, holdings);
  for (const [name, draw] of charts) {
    show(`${name}-total`, whole(sum(forecast.views[name].keys)));
    draw(barsOf(forecast, forecast.views[name], stormSize));
  }
  const doubt = forecast.doubtful > 0 ? `, up to ${whole(forecast.doubtful)} of them twice` : "";
  show("counted", `Every key counted within the last ${duration(forecast.age + 1)}${doubt}`);
}

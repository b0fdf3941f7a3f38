// The two kinds of chart, in the colours of the style sheet.
import { byId, compact, duration } from "./text.js";

/** Read at each drawing, so that charts follow a change between light and dark. @param {string} name */
const colour = (name) => () => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

/** @param {string} id */
const canvas = (id) => /** @type {HTMLCanvasElement} */ (byId(id));

Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.font.size = 11;
Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.plugins.legend.display = false;
Chart.defaults.plugins.tooltip.displayColors = false;
Chart.defaults.interaction.mode = "index";
Chart.defaults.interaction.intersect = false;

/** @typedef {{ calm: number, storm: number, title: string, lines: string[] }} Bar */

/**
 * Bars over the `span` of seconds from now. Returns the function that draws them.
 * @param {string} id @param {number} span
 */
export function forecastChart(id, span) {
  /** @type {Bar[]} */
  let shown = [];
  const style = { barPercentage: 0.8, categoryPercentage: 1 };
  const chart = new Chart(canvas(id), {
    type: "bar",
    data: {
      datasets: [
        { ...style, data: /** @type {({ x: number, y: number })[]} */ ([]), backgroundColor: colour("--calm") },
        { ...style, data: [], backgroundColor: colour("--storm") },
      ],
    },
    options: {
      scales: {
        x: {
          type: "linear",
          stacked: true,
          offset: false,
          min: 0,
          max: span,
          grid: { display: false, drawBorder: false, offset: false },
          ticks: {
            color: colour("--quiet"),
            stepSize: span / 4,
            maxRotation: 0,
            callback: (after) => (after === 0 ? "now" : duration(Number(after))),
          },
        },
        y: {
          stacked: true,
          min: 0,
          suggestedMax: 4,
          grid: { color: colour("--line"), drawBorder: false, drawTicks: false },
          ticks: {
            color: colour("--quiet"),
            maxTicksLimit: 5,
            precision: 0,
            padding: 6,
            callback: (keys) => compact(Number(keys)),
          },
        },
      },
      plugins: {
        tooltip: {
          filter: (item) => item.datasetIndex === 0,
          callbacks: {
            title: ([item]) => shown[item?.dataIndex]?.title ?? "",
            label: (item) => shown[item.dataIndex]?.lines ?? "",
          },
        },
      },
    },
  });
  return (/** @type {Bar[]} */ bars) => {
    shown = bars;
    const middle = (/** @type {number} */ index) => ((index + 0.5) * span) / bars.length;
    chart.data.datasets[0].data = bars.map((bar, index) => ({ x: middle(index), y: bar.calm }));
    chart.data.datasets[1].data = bars.map((bar, index) => ({ x: middle(index), y: bar.storm }));
    chart.update();
  };
}

/**
 * A line over the last `span` of seconds. Returns the function that draws it, with x at most 0.
 * @param {string} id @param {number} span @param {(value: number) => string} describe
 */
export function historyChart(id, span, describe) {
  const chart = new Chart(canvas(id), {
    type: "line",
    data: {
      datasets: [{
        data: /** @type {({ x: number, y: number })[]} */ ([]),
        borderColor: colour("--calm"),
        backgroundColor: colour("--calm-wash"),
        borderWidth: 1.5,
        pointRadius: 0,
        fill: true,
      }],
    },
    options: {
      layout: { autoPadding: false, padding: 1 },
      scales: {
        x: { type: "linear", display: false, max: 0 },
        y: { display: false, min: 0, grace: "10%" },
      },
      plugins: {
        tooltip: {
          callbacks: {
            title: () => "",
            label: ({ parsed }) => `${describe(parsed.y)}, ${duration(-parsed.x)} ago`,
          },
        },
      },
    },
  });
  return (/** @type {{ x: number, y: number }[]} */ points) => {
    const { x } = chart.options.scales ?? {};
    if (x) x.min = Math.max(-span, Math.min(-10, points[0]?.x ?? 0));
    chart.data.datasets[0].data = points;
    chart.update();
  };
}

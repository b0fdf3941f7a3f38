// Asks the server for its state once a second, for as long as the page can be seen.
import { showForecast } from "./forecast.js";
import { rate, remembered, showFeeds, showPartitions, showTail, showTiles } from "./panels.js";
import { byId, duration, show, timeOfDay } from "./text.js";

const period = 1000;
const patience = 8000;
const typingPause = 500;

const match = /** @type {HTMLInputElement} */ (byId("match"));
const kinds = /** @type {HTMLSelectElement} */ (byId("kinds"));
const pause = byId("pause");

/** @type {State[]} */
let history = [];
let lastHeard = 0;
let loggedOut = false;
let lastTyped = -typingPause;
let pattern = "*";

function stateAddress() {
  // Each pattern starts a tail in the server, so half-typed ones are not sent.
  if (performance.now() - lastTyped >= typingPause) {
    pattern = match.value === "" ? "*" : /[*?[\\]/.test(match.value) ? match.value : `*${match.value}*`;
  }
  // Not relative to the document, whose address may hold a password that fetch would refuse.
  const address = new URL("state", location.origin + location.pathname);
  address.search = new URLSearchParams({ match: pattern, events: kinds.value }).toString();
  return address;
}

/** @param {string} status @param {string} notice Empty if all is well. */
function showStatus(status, notice, lost = false) {
  show("status", status);
  show("notice", notice);
  byId("notice").hidden = notice === "";
  document.body.classList.toggle("troubled", notice !== "");
  document.body.classList.toggle("lost", lost);
}

/** @param {State} state */
function showState(state) {
  const last = history.at(-1);
  const restarted = last !== undefined && Math.abs(state.clock - state.uptime - (last.clock - last.uptime)) > 1.5;
  history = [...(restarted ? [] : history), state].filter((old) => state.clock - old.clock <= remembered);

  if (state.ailment !== "") {
    showStatus("Not ready", `Not ready: ${state.ailment}.`);
  } else if (state.scriptBusy || state.surveyAge > 3) {
    const cause = state.scriptBusy ? "A script has run past its time limit" : "The partitions are busy";
    showStatus("Busy", `${cause}. Figures on keys are ${duration(state.surveyAge)} old.`);
  } else {
    showStatus("Healthy", "");
  }
  show("about", `${location.host} · version ${state.version} · up ${duration(state.uptime)}`);
  showForecast(state, rate("expired", history[0], state));
  showTiles(history);
  showPartitions(state);
  showFeeds(state);
  if (pause.ariaPressed !== "true") showTail(state);
}

async function refresh() {
  let state;
  try {
    const response = await fetch(stateAddress(), { signal: AbortSignal.timeout(patience) });
    if (response.status === 401) {
      // Asking again would count as guessing, and slow every login from this address.
      loggedOut = true;
      return showStatus("Refused", "The password has changed. Load the page again to log in.", true);
    }
    if (!response.ok) return showStatus("Refused", await response.text(), true);
    state = await response.json();
  } catch {
    const since = lastHeard > 0 ? ` These figures are from ${timeOfDay(lastHeard)}.` : "";
    return showStatus("No contact", `The server does not answer. Trying again.${since}`, true);
  }
  lastHeard = Date.now();
  showState(state);
}

async function keepRefreshing() {
  const began = performance.now();
  try {
    if (!document.hidden && !loggedOut) await refresh();
  } finally {
    setTimeout(keepRefreshing, Math.max(period / 4, began + period - performance.now()));
  }
}

match.addEventListener("input", () => (lastTyped = performance.now()));
pause.addEventListener("click", () => (pause.ariaPressed = String(pause.ariaPressed !== "true")));
keepRefreshing();

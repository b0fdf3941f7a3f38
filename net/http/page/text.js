// Turns figures and names into text, and puts text on the page. Nothing here parses HTML.

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (element === null) throw new Error(`the page has no ${id}`);
  return element;
}

/** @param {string} id @param {string} text */
export function show(id, text) {
  // Writing the same again would undo a selection, and have a screen reader repeat it.
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** @param {string} id @param {[style: string, content: string | Node][][]} rows */
export function showRows(id, rows) {
  byId(id).replaceChildren(...rows.map((cells) => {
    const row = document.createElement("tr");
    for (const [style, content] of cells) {
      const cell = row.insertCell();
      cell.className = style;
      cell.append(content);
    }
    return row;
  }));
}

/** @param {number[]} numbers */
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

export const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
export const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
/** The time of day, from milliseconds. */
export const timeOfDay = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" }).format;

/** @param {number} count @param {string} noun */
export const several = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} count */
export function bytes(count) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, count)) / 10));
  const scaled = count / 1024 ** power;
  return `${scaled.toFixed(power > 0 && scaled < 100 ? 1 : 0)} ${units[power]}`;
}

/** In the two largest units that it needs. @param {number} seconds */
export function duration(seconds) {
  /** @type {[number, string][]} */
  const parts = [
    [Math.floor(seconds / 86400), "d"],
    [Math.floor(seconds / 3600) % 24, "h"],
    [Math.floor(seconds / 60) % 60, "min"],
    [Math.floor(seconds) % 60, "s"],
  ];
  const first = parts.findIndex(([count]) => count > 0);
  if (first < 0) return "0 s";
  return parts.slice(first, first + 2).filter(([count]) => count > 0).map((part) => part.join(" ")).join(" ");
}

/** @param {number} count */
export const millis = (count) => (count < 1000 ? `${Number(count.toFixed(1))} ms` : `${compact(count / 1000)} s`);

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

/**
 * Bytes that are no UTF-8, or that would be invisible or reorder the line, appear as \xNN.
 * @param {Name} name
 */
export function nameText({ hex, size }) {
  const content = Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));
  let text = "";
  for (let at = 0; at < content.length;) {
    const length = 1 + [0xc0, 0xe0, 0xf0].filter((lead) => content[at] >= lead).length;
    const character = utf8.decode(content.subarray(at, at + length));
    if (/[\p{C}\p{Zl}\p{Zp}\ufffd]/u.test(character)) {
      text += `\\x${hex.slice(2 * at, 2 * at + 2)}`;
      at += 1;
    } else {
      text += character === "\\" ? "\\\\" : character;
      at += length;
    }
  }
  if (size === 0) return '""';
  return content.length < size ? `${text}… (${whole(size)} bytes)` : text;
}

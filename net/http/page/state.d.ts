// What the server answers at /state. Counts run from its start, and times are in seconds.

declare const Chart: typeof import("chart.js").Chart;

/** The first bytes of a key's name, and its whole length. */
interface Name {
  hex: string;
  size: number;
}

/** Bins of `width`, from now. Each has its keys, those of its busiest second, and when that is. */
interface View {
  width: number;
  keys: number[];
  peaks: number[];
  peaksAfter: number[];
}

interface Counted {
  views: Record<"minute" | "hour" | "day", View>;
  now: number;
  age: number;
  doubtful: number;
}

/** In milliseconds. `counts` has one more bucket than there are `bounds`. */
interface Lag {
  bounds: number[];
  counts: number[];
  sum: number;
}

interface State {
  version: string;
  clock: number;
  uptime: number;
  /** Empty while /healthz succeeds. */
  ailment: string;
  scriptBusy: boolean;
  surveyAge: number;
  clients: number;
  commands: number;
  expired: number;
  evicted: number;
  lag: Lag;
  memory: { used: number; resident: number; limit: number };
  partitions: { keys: number; timed: number; bytes: number; backlog: number }[];
  feeds: {
    count: number;
    largest: { name: Name; db: number; backlog: number; groups: number; dropped: number }[];
  };
  forecast: Counted | { views: null; progress: number };
  /** Null while too many other filters are in use. `time` is in milliseconds. */
  tail: null | {
    seen: number;
    skipped: number;
    events: { time: number; event: string; db: number; name: Name }[];
  };
}

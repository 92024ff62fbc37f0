// Windows that begin at a zone's midnight. A day there can have 23 or 25 hours.
import { Windows } from "./windows.ts";

export const DAY_MS = 86_400_000;
const MOST_KEPT = 10_000;

/** How far the zone's clock is ahead of UTC at a time. It throws for a zone that is not known. */
function offsetReader(zone: string): (timeMs: number) => number {
  const offsetIn = (text: string): number => {
    const [, sign = "+", hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)?/.exec(text) ?? [];
    return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  };
  if (isOffset(zone)) return () => offsetIn(zone);
  const format = new Intl.DateTimeFormat("en-US", { timeZone: zone, timeZoneName: "longOffset", hour: "2-digit" });
  return (timeMs) => offsetIn(format.format(timeMs));
}

export function isOffset(zone: string): boolean {
  return /^[+-]\d\d:\d\d$/.test(zone);
}

class ZonedWindows extends Windows {
  readonly #lengthMs: number;
  readonly #offsetAt: (timeMs: number) => number;
  readonly #starts = new Map<number, number>();
  /** Asking for one is slow, so the search for a window begins with this. */
  #lastOffsetMs = 0;

  constructor(lengthMs: number, zone: string) {
    super(lengthMs);
    this.#lengthMs = lengthMs;
    this.#offsetAt = offsetReader(zone);
    this.#lastOffsetMs = this.#offsetAt(0);
  }

  override startOf(timeMs: number): number {
    return this.shifted(timeMs, 0);
  }

  override shifted(timeMs: number, count: number): number {
    if (!Number.isFinite(timeMs)) return timeMs;
    let index = Math.floor((timeMs + this.#lastOffsetMs) / this.#lengthMs);
    while (this.#startAt(index) > timeMs) index--;
    while (this.#startAt(index + 1) <= timeMs) index++;
    return this.#startAt(index + count);
  }

  /** The first moment at which the zone's clock has reached this many lengths. Some zones skip midnight, or repeat it. */
  #startAt(index: number): number {
    const known = this.#starts.get(index);
    if (known !== undefined) return known;
    const clockMs = index * this.#lengthMs;
    const moments = [-DAY_MS, DAY_MS].map((apart) => clockMs - this.#offsetAt(clockMs + apart));
    const startMs = Math.min(...moments.filter((timeMs) => timeMs + this.#offsetAt(timeMs) >= clockMs));
    if (this.#starts.size >= MOST_KEPT) this.#starts.clear();
    this.#starts.set(index, startMs);
    this.#lastOffsetMs = clockMs - startMs;
    return startMs;
  }
}

export function windowsIn(zone: string | undefined, lengthMs: number): Windows {
  return zone === undefined ? new Windows(lengthMs) : new ZonedWindows(lengthMs, zone);
}

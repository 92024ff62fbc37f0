// An operator's state: values by space and key. A space is a number, such as a window's start, and is dropped whole.
import type { Awaitable, OperatorMetrics } from "../operator.ts";

export type Key = string | number | boolean | null;

/** How many entries a scan gives at a time. */
export const SCAN_ENTRIES = 512;

export interface Store<Value> {
  /** The number of entries, where the store knows it. */
  readonly size: number | null;
  /** Fetches the entries that `work` will read, in one batch. The four methods after it may be called only in `work`. */
  using(wanted: () => [space: number, key: Key][], work: () => void): Awaitable<void>;
  get(space: number, key: Key): Value | undefined;
  set(space: number, key: Key, value: Value): void;
  /** The value, made if there is none, for the caller to change in place. */
  update(space: number, key: Key, create: () => Value): Value;
  delete(space: number, key: Key): void;
  /** Infinity when there is none. */
  firstSpace(): number;
  scan(space: number): AsyncIterable<[Key, Value][]> | Iterable<[Key, Value][]>;
  drop(space: number): Awaitable<void>;
  /** What it returns and what it writes to `file` are given to `restore`. */
  snapshot(file: string): unknown;
  restore(saved: unknown, file: string): Awaitable<void>;
  metrics(): OperatorMetrics;
  close(): Awaitable<void>;
}

/** Shows and then drops each space up to `lastStartMs`, earliest first. */
export function closeWindows<Value>(
  store: Store<Value>,
  lastStartMs: number,
  visit: (entries: [Key, Value][], startMs: number) => void,
): Awaitable<void> {
  const isDue = (): boolean => Number.isFinite(store.firstSpace()) && store.firstSpace() <= lastStartMs;
  if (!isDue()) return;
  return (async () => {
    while (isDue()) {
      const startMs = store.firstSpace();
      for await (const entries of store.scan(startMs)) visit(entries, startMs);
      await store.drop(startMs);
    }
  })();
}

export function firstOf(spaces: Iterable<number>): number {
  let first = Number.POSITIVE_INFINITY;
  for (const space of spaces) first = Math.min(first, space);
  return first;
}

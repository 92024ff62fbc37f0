// An operator's state: values by space and key. A space is a number, such as a window's start, and is dropped whole.
import type { Key } from "../../job/keys.ts";
import type { Awaitable, OperatorMetrics } from "../operator.ts";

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
  spaces(): number[];
  scan(space: number): AsyncIterable<[Key, Value][]> | Iterable<[Key, Value][]>;
  drop(space: number): Awaitable<void>;
  /** What it returns and what it writes to `file` are given to `restore`. */
  snapshot(file: string): unknown;
  restore(saved: unknown, file: string): Awaitable<void>;
  metrics(): OperatorMetrics;
  close(): Awaitable<void>;
}

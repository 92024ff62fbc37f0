// What the driver needs of any pipeline. engine/targets has an adapter for each kind.
import type { Doubt } from "../base/doubt.ts";
import type { PlainRow } from "../tables/row_file.ts";

/** How a target answers. */
export interface Listener {
  /** A result came. `id` is NaN where it has none, as behind an aggregate. */
  receive(id: number, dueUs: number, atUs: number): void;
  /** This row failed, and others may go on. Rows are counted by `cause`, so it is short and names no row. */
  reject(id: number, dueUs: number, cause: string): void;
  /** An HTTP reply came to the rows that were due then. */
  replied?(status: number, dueUs: number): void;
  /** It will give no more. Before its input has ended, that is a failure. */
  closed(how: string): void;
  fail(cause: string): void;
}

/** What the driver knows of the rows of one batch. Their ids count up from `firstId`. */
export interface Tickets {
  firstId: number;
  duesUs: number[];
  routes?: string[];
}

export interface Target {
  /** Returns a promise when it is not ready for more. */
  send(rows: PlainRow[], tickets: Tickets): Promise<unknown> | undefined;
  /** The most rows that the next `send` may bring. */
  room?(): number;
  /** Its adapter reports each row as done or failed. Such a target gets its rows untouched. */
  replies?: boolean;
  /** When it was not ready, that was for want of room on Weir's connections, and not through a queue of its own. */
  starved?(): boolean;
  /** The kind of request that a row is. */
  routeOf?(row: PlainRow): string;
  /** One for each cause, for the terminal alone. */
  failingReplies?: Map<string, string>;
  /** It has never taken a row before it gave the last one back. */
  oneAtATime?(): boolean;
  warnings?(): Doubt[];
  /** For a pipeline that ends elsewhere: the rows that it has finished so far. Such a target gets its rows untouched. */
  completed?(): Promise<number>;
  /** Ends its input, after which it gives what it held back and closes. A server has no such thing. */
  end?(): void;
  stop(): Promise<unknown>;
  /** Where it shares the driver's thread: what handing over and taking back one row costs the driver. */
  sharedCostUs?: number;
  /** It answers from the moment that it is open. Any other is sent rows until it does. */
  ready?: boolean;
  /** The process that does its work, where Weir can see it. */
  pid?: number;
  /** By its nature it gives more or fewer rows than it gets. */
  reshapes?: boolean;
  errorOutput?(): string;
}

export type OpenTarget = (listener: Listener) => Promise<Target>;

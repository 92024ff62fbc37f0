// Gives a source's rows their event times. How they are spelled is settled once, and kept by each checkpoint.
import type { Expression } from "../../job/expression.ts";
import {
  settleTimes,
  type TimeFormat,
  type TimeOptions,
  type TimeReader,
  timeReader,
} from "../../tables/time_parser.ts";
import { lacksZone } from "../../tables/time_text.ts";
import { evaluator, type Row } from "../compile/row.ts";
import type { Context, Source } from "../operator.ts";

/** A `date_order` that was added since the checkpoint may settle what was still open, but not overturn anything. */
function narrowed(format: TimeFormat, { dateOrder }: TimeOptions): TimeFormat {
  if (dateOrder === undefined) return format;
  if (format.orders.includes(dateOrder)) return { ...format, orders: [dateOrder] };
  throw new Error(`dates were read as ${format.orders[0]} up to the checkpoint. Give that date_order, or start anew.`);
}

export class EventTimes {
  /** Unset until the first row. */
  format: TimeFormat | undefined;
  /** Gives the rows of the batch at hand, for a source that has no `firstRows`. */
  rowsAtHand = (): Row[] => [];
  readonly #source: Source;
  readonly #valueOf: (row: Row) => unknown;
  readonly #callsFunctions: boolean;
  readonly #hasZonedWindows: boolean;
  readonly #options: TimeOptions;
  #read: TimeReader | undefined;

  constructor(expression: Expression, source: Source, context: Context, saved: TimeFormat | undefined) {
    const settings = context.node.source;
    this.#source = source;
    this.#valueOf = evaluator(expression, context.functions);
    this.#callsFunctions = expression.calls.length > 0;
    this.#hasZonedWindows = context.job.spec.operators.some(({ zone }) => zone !== undefined);
    this.#options = {
      label: "event_time",
      fieldName: expression.reads.includes(expression.text.trim()) ? expression.reads[0] : undefined,
      unit: settings?.time_unit ?? source.timeUnit,
      smallUnit: "ms",
      dateOrder: settings?.date_order,
      orderSetting: "date_order:",
      unitSetting: "time_unit:",
    };
    this.format = saved && narrowed(saved, this.#options);
  }

  /** Takes the value of the job's `event_time` for a row. */
  timeMs(value: unknown): number {
    if (this.format?.unit === "ms" && Number.isFinite(value)) return value as number;
    if (this.format === undefined && this.#hasZonedWindows && lacksZone(String(value))) {
      throw new Error(
        `"${value}" names no zone, so a "zone" on a window would shift it. If it is local time, leave "zone" out. If it is UTC, add + "Z" to event_time.`,
      );
    }
    this.format ??= settleTimes(this.#samples(value), this.#options);
    this.#read ??= timeReader(this.format, this.#options);
    return this.#read(value);
  }

  /** The source's own first rows where it has them: a batch may be a single row, or start anywhere after a restore. */
  #samples(value: unknown): unknown[] {
    // A user's function may count its calls, so it is called again only where one value is not enough.
    if (this.#callsFunctions && typeof value === "number") return [value];
    return (this.#source.firstRows?.() ?? this.rowsAtHand()).map((row) => {
      try {
        return this.#valueOf(row);
      } catch {
        // The job fails when it comes to this row.
        return null;
      }
    });
  }
}

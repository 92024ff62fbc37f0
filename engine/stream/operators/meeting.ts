// What the operators share in which the rows of several inputs meet by key: join and gather.

import { formatCount } from "../../base/count.ts";
import { type Doubt, doubt } from "../../base/doubt.ts";
import type { ComputedField, Stream } from "../../job/job.ts";
import { isBlank, type Key } from "../../job/keys.ts";
import type { Field, Schema } from "../../job/schema.ts";
import { compile, type Row, rowLiteral } from "../compile/row.ts";
import type { Awaitable, Context } from "../operator.ts";
import { Windows } from "../state/windows.ts";
import { windowsIn } from "../state/zoned_windows.ts";
import { keyReaders, openState, type State, timeOf } from "./stateful.ts";

/** The fields of all the inputs. A name that is taken gets its input's name in front. */
export function sideBySide(inputs: Stream[]): {
  schema: Schema;
  origins: Record<string, [input: number, field: string]>;
  computed: ComputedField[];
} {
  const origins: Record<string, [number, string]> = {};
  const fields = inputs.flatMap((stream, input) =>
    stream.schema.fields.map(({ name, type }): Field => {
      const free = Object.hasOwn(origins, name) ? `${stream.name.replace(/\W/g, "_")}_${name}` : name;
      origins[free] = [input, name];
      return { name: free, type };
    }),
  );
  const computed = Object.entries(origins).map(([name, [, field]]) => ({ name, reads: [field], calls: [] }));
  return { schema: { fields, timed: inputs.every(({ schema }) => schema.timed) }, origins, computed };
}

/** Makes one row from a row of each input, or null where an input has none. It is as recent as the latest of them. */
function combiner(
  schema: Schema,
  origins: ReturnType<typeof sideBySide>["origins"],
  inputs: number,
): (rows: (Row | undefined)[]) => Row {
  function latest(name: string): string {
    const least = name === "weir_time_ms" ? "-Infinity" : "0";
    return `Math.max(${Array.from({ length: inputs }, (_, input) => `rows[${input}]?.${name} ?? ${least}`)})`;
  }
  const literal = rowLiteral(schema, (name) =>
    Object.hasOwn(origins, name)
      ? `rows[${origins[name][0]}]?.[${JSON.stringify(origins[name][1])}] ?? null`
      : latest(name),
  );
  return compile(`function combineRows(rows) { return ${literal}; }`);
}

/** Without a window, all rows wait in the space 0, which only the end of time closes. */
const WHOLE_JOB = new Windows(Number.MAX_VALUE);

/** For each key and window, the rows that each input has waiting. */
export interface Meeting<Extra = object> extends State<Row[][], { heldRows: number } & Extra> {
  windows: Windows | undefined;
  combine: ReturnType<typeof combiner>;
  addressOf(row: Row, input: number): [space: number, key: Key];
  noRows(): Row[][];
  /**
   * Counts the rows whose window has closed as late. Each of the others is handed to `met`, to join the waiting rows of
   * its key and window. What `met` adds to `out` is emitted, and so is what `alone` makes of a row with a blank key.
   */
  receive(
    rows: Row[],
    input: number,
    alone: (row: Row) => Row[],
    met: (row: Row, waiting: Row[][], out: Row[], space: number, key: Key) => void,
  ): Awaitable<void>;
  /** Shows and then drops the rows that can meet no other after this watermark. */
  close(watermarkMs: number, visit: (entries: [Key, Row[][]][], space: number) => Awaitable<void>): Awaitable<void>;
}

/** Without a `window`, no row is late. */
export async function openMeeting(
  {
    window,
    zone,
    origins,
    cache,
  }: { window?: number; zone?: string; origins: ReturnType<typeof sideBySide>["origins"]; cache: number },
  context: Context,
  noRows = (): Row[][] => context.node.inputs.map(() => []),
): Promise<Meeting> {
  const state = await openState<Row[][], { heldRows: number; blankKeys?: number }>(context, cache, { heldRows: 0 });
  const { store, kept } = state;
  const keys = keyReaders(context);
  const windows = window === undefined ? undefined : windowsIn(zone, window);
  const spaceOf = (row: Row): number => windows?.startOf(timeOf(row)) ?? 0;
  const addressOf: Meeting["addressOf"] = (row, input) => [spaceOf(row), keys[input](row)];
  const warnings = (count = 0): Doubt[] =>
    count > 0 ? [{ ...doubt("blank_keys", context.node.name, formatCount(count, "row")), count }] : [];
  return {
    ...state,
    hooks: { ...state.hooks, metrics: () => ({ ...state.hooks.metrics?.(), warnings: warnings(kept.blankKeys) }) },
    windows,
    addressOf,
    noRows,
    combine: combiner(context.node.outputs[0].schema, origins, keys.length),
    receive: (rows, input, alone, met) =>
      store.using(
        () => rows.map((row) => addressOf(row, input)),
        () => {
          const openMs = windows?.startOf(context.watermarkMs()) ?? 0;
          const out: Row[] = [];
          for (const row of rows) {
            const space = spaceOf(row);
            if (space < openMs) {
              kept.lateRows++;
              continue;
            }
            const key = keys[input](row);
            if (isBlank(key)) {
              kept.blankKeys = (kept.blankKeys ?? 0) + 1;
              out.push(...alone(row));
              continue;
            }
            const waiting = store.update(space, key, noRows);
            kept.heldRows++;
            met(row, waiting, out, space, key);
            if (waiting[input].length === 0 && waiting.every(({ length }) => length === 0)) store.delete(space, key);
            if (out.length >= context.job.settings.batch_rows) context.emit(out.splice(0));
          }
          context.emit(out);
        },
      ),
    close: (watermarkMs, visit) => (windows ?? WHOLE_JOB).close(store, watermarkMs, visit),
  };
}

// Aggregates by key over tumbling or sliding windows. A row is added to one pane, as long as the slide, and a window
// is the sum of its panes: so a row costs the same however many windows it is in.
import * as v from "valibot";
import type { Planner } from "../../job/job.ts";
import type { Field } from "../../job/schema.ts";
import { positiveDuration } from "../../job/settings.ts";
import { compile, type Row, rowLiteral } from "../compile/row.ts";
import { type LeaveOut, strayValues } from "../compile/stray_values.ts";
import { defineOperator } from "../operator.ts";
import type { Key } from "../state/store.ts";
import { Windows } from "../state/windows.ts";
import { cacheOption, keyReaders, openState, openWindows, requireEventTime, timeOf } from "./stateful.ts";

const MAX_PANES = 1000;
/** Where a sliding window's panes are summed. */
const SCRATCH = Number.MIN_SAFE_INTEGER;

/** The latest row's id and due time, and then a count and a value for each aggregate. */
type Sums = number[];

interface Aggregate {
  name: string;
  operation: string;
  code: string;
}

function aggregateOf(name: string, text: string, { expression, refuse }: Planner): Aggregate {
  const at = ["aggregates", name];
  const [, operation, argument] =
    /^\s*(count|sum|min|max|avg)\s*\((.*)\)\s*$/is.exec(text) ??
    refuse(`"${text}" is no aggregate. Write count(), sum(x), min(x), max(x) or avg(x).`, at);
  const counts = operation.toLowerCase() === "count";
  const { code, type } = expression(counts && /^\s*\*?\s*$/.test(argument) ? "1" : argument, at);
  if (type === "string" && !counts) refuse(`"${text}" uses text as a number. Wrap it in Number().`, at);
  return { name, operation: operation.toLowerCase(), code };
}

function arithmetic(aggregates: Aggregate[], functions: object) {
  const latest = (id: string, due: string): string =>
    `if (${id} > sums[0]) sums[0] = ${id}; if (${due} > sums[1]) sums[1] = ${due};`;
  const fold = ({ operation }: Aggregate, index: number, count: string, value: string): string => {
    const seen = `sums[${2 + 2 * index}]`;
    const own = `sums[${3 + 2 * index}]`;
    const next = /min|max/.test(operation)
      ? `${seen} === 0 ? +${value} : Math.${operation}(${own}, ${value})`
      : `${own} + +${value}`;
    return `${operation === "count" ? "" : `${own} = ${next};`} ${seen} += ${count};`;
  };
  const adds = aggregates.map((one, index) => {
    const folded = fold(one, index, "1", "value");
    const checked = `if (Number.isNaN(+value)) leaveOut(row, ${index}, value); else if (value !== "") { ${folded} }`;
    return `{ const value = ${one.code}; if (value != null) { ${one.operation === "count" ? folded : checked} } }`;
  });
  const merges = aggregates.map(
    (one, index) =>
      `if (other[${2 + 2 * index}] > 0) { ${fold(one, index, `other[${2 + 2 * index}]`, `other[${3 + 2 * index}]`)} }`,
  );
  const guarded = `try { ${adds.join(" ")} } catch (thrown) { throw new RowError(row, thrown); }`;
  return {
    empty: compile<() => Sums>(`function emptySums() { return [${Array(2 + 2 * aggregates.length).fill(0)}]; }`),
    add: compile<(sums: Sums, row: Row, leaveOut: LeaveOut) => Sums>(
      `function addRow(sums, row, leaveOut) { ${latest("row.weir_id", "row.weir_due_us")} ${guarded} return sums; }`,
      { functions },
    ),
    merge: compile<(sums: Sums, other: Sums) => Sums>(
      `function mergeSums(sums, other) { ${latest("other[0]", "other[1]")} ${merges.join(" ")} return sums; }`,
    ),
  };
}

function resultCode({ operation }: Aggregate, index: number): string {
  const seen = `sums[${2 + 2 * index}]`;
  const own = `sums[${3 + 2 * index}]`;
  return operation === "count" ? seen : `${seen} === 0 ? null : ${own}${operation === "avg" ? ` / ${seen}` : ""}`;
}

export const aggregate = defineOperator({
  options: {
    window: positiveDuration,
    slide: v.optional(positiveDuration),
    aggregates: v.record(v.string(), v.string()),
    ...cacheOption,
  },
  order: { input: "preferred", output: "time" },
  plan({ window, slide = window, aggregates: written, cache }, planner) {
    requireEventTime(planner);
    const panes = Math.round(window / slide);
    if (new Windows(slide).shifted(0, panes) !== window || panes > MAX_PANES)
      planner.refuse(`"window" must be 1 to ${MAX_PANES} whole slides. Change "slide".`, ["slide"]);
    const aggregates = Object.entries(written).map(([name, text]) => aggregateOf(name, text, planner));
    const key = planner.keys.map(
      ({ text, reads, type }): Field => ({ name: reads[0] === text.trim() ? reads[0] : "key", type }),
    );
    const numbers = ["window_start", "window_end", ...Object.keys(written)].map(
      (name): Field => ({ name, type: "number" }),
    );
    return {
      config: { panes, slide, aggregates, cache },
      schema: { fields: [...key, ...numbers], timed: true },
      single: key.length === 0,
    };
  },
  async open({ panes, slide, aggregates, cache }, context) {
    const { store, kept, hooks } = await openState<Sums, { closedMs: number }>(context, cache, {
      closedMs: Number.NEGATIVE_INFINITY,
    });
    const [keyOf] = keyReaders(context);
    const strays = strayValues(context.node.name, aggregates, kept);
    const { empty, add, merge } = arithmetic(aggregates, context.functions);
    const code = new Map([
      ...Object.entries({
        weir_id: "sums[0]",
        weir_due_us: "sums[1]",
        weir_time_ms: "time",
        window_start: "start",
        window_end: "end",
      }),
      ...aggregates.map((one, index) => [one.name, resultCode(one, index)] as const),
    ]);
    const literal = rowLiteral(context.node.outputs[0].schema, (name) => code.get(name) ?? "key");
    const resultOf = compile<(key: Key, sums: Sums, start: number, end: number, time: number) => Row>(
      `function windowRow(key, sums, start, end, time) { return ${literal}; }`,
    );
    const slides = await openWindows(slide, store);
    const paneOf = (row: Row): number => slides.startOf(timeOf(row));
    const nextEndMs = (): number => slides.shifted(Math.max(store.firstSpace(), kept.closedMs), 1);

    async function closeWindow(endMs: number): Promise<void> {
      const startMs = slides.shifted(endMs, -panes);
      const timeMs = slides.resultTime(endMs);
      for (let at = 0; panes > 1 && at < panes; at++) {
        for await (const entries of store.scan(slides.shifted(startMs, at))) {
          await store.using(
            () => entries.map(([key]) => [SCRATCH, key]),
            () => {
              for (const [key, sums] of entries)
                store.set(SCRATCH, key, merge(store.get(SCRATCH, key) ?? empty(), sums));
            },
          );
        }
      }
      for await (const entries of store.scan(panes > 1 ? SCRATCH : startMs)) {
        context.emit(entries.map(([key, sums]) => resultOf(key, sums, startMs, endMs, timeMs)));
        await context.drained();
      }
      await store.drop(SCRATCH);
      await store.drop(startMs);
      if (store.firstSpace() <= startMs || endMs <= kept.closedMs)
        throw new Error(`an event time near ${endMs} ms is too large for windows this short. Check its unit.`);
      kept.closedMs = endMs;
    }

    const isDue = (timeMs: number): boolean => Number.isFinite(nextEndMs()) && nextEndMs() <= timeMs;
    async function closeUpTo(timeMs: number): Promise<void> {
      while (isDue(timeMs)) await closeWindow(nextEndMs());
    }
    return {
      ...hooks,
      metrics: () => ({ ...hooks.metrics?.(), warnings: strays.warnings() }),
      process: (rows) =>
        store.using(
          () => rows.map((row) => [paneOf(row), keyOf(row)]),
          () => {
            const openMs = slides.startOf(context.watermarkMs());
            for (const row of rows) {
              const pane = paneOf(row);
              const key = keyOf(row);
              if (pane < openMs) kept.lateRows++;
              else add(store.update(pane, key, empty), row, strays.leaveOut);
            }
          },
        ),
      watermark: (timeMs) => (isDue(timeMs) ? closeUpTo(timeMs) : undefined),
      earliestOutput: (timeMs) => slides.earliestResult(timeMs),
    };
  },
});

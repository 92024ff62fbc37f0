// Aggregates by key over tumbling or sliding windows. A row is added to one pane, as long as the slide, and a window
// is the sum of its panes: so a row costs the same however many windows it is in.
import * as v from "valibot";
import type { Planner } from "../../job/job.ts";
import { asKey, type Key } from "../../job/keys.ts";
import type { Field } from "../../job/schema.ts";
import { named, positiveDuration } from "../../job/settings.ts";
import { compile, localsFromRow, type Row, rowLiteral } from "../compile/row.ts";
import { type LeaveOut, strayValues } from "../compile/stray_values.ts";
import { type Aggregate, addingCode, emptySumsCode, merger, resultCode, type Sums } from "../compile/sums.ts";
import { defineOperator } from "../operator.ts";
import { Windows } from "../state/windows.ts";
import { windowsIn } from "../state/zoned_windows.ts";
import { cacheOption, checkZone, keyReaders, openState, requireEventTime, timeOf, zoneOption } from "./stateful.ts";

const MAX_PANES = 1000;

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

export const aggregate = defineOperator({
  options: {
    window: positiveDuration,
    slide: v.optional(positiveDuration),
    aggregates: named(v.string()),
    ...zoneOption,
    ...cacheOption,
  },
  order: { input: "preferred", output: "time" },
  plan({ window, slide = window, aggregates: written, zone, cache }, planner) {
    requireEventTime(planner);
    checkZone(zone, slide, planner);
    const panes = Math.round(window / slide);
    if (new Windows(slide).shifted(0, panes) !== window || panes > MAX_PANES)
      planner.refuse(`"window" must be 1 to ${MAX_PANES} whole slides. Change "slide".`, ["slide"]);
    const aggregates = [...written].map(([name, text]) => aggregateOf(name, text, planner));
    const key = planner.keys.map(
      ({ text, reads, type }): Field => ({ name: reads[0] === text.trim() ? reads[0] : "key", type }),
    );
    const numbers = ["window_start", "window_end", ...written.keys()].map((name): Field => ({ name, type: "number" }));
    return {
      config: { panes, slide, zone, aggregates, cache },
      schema: { fields: [...key, ...numbers], timed: true },
      single: key.length === 0,
    };
  },
  // A store on disk must first fetch the entries of a whole batch.
  fuses: ({ settings }) => settings.state === "memory",
  fragment({ aggregates }, { node, opened, local, constant, before, guarded }) {
    const [own, openMs, startMs, endMs, pane] = ["aggregate", "openMs", "startMs", "endMs", "pane"].map(local);
    const [key] = node.keys;
    const keyCode = key?.type === "any" ? `${constant("asKey", asKey)}(${key.code})` : (key?.code ?? "0");
    before(`const ${own} = ${opened()}.inLoop;
      const ${openMs} = ${own}.slides.startOf(${own}.watermarkMs());
      let ${startMs} = Infinity, ${endMs} = -Infinity, ${pane};`);
    const adding = `const key = ${keyCode};
      if (${startMs} < ${openMs}) {
        ${own}.kept.lateRows++;
      } else {
        let sums = ${pane}?.get(key);
        if (sums === undefined) {
          sums = ${emptySumsCode(aggregates)};
          ${own}.store.set(${startMs}, key, sums);
          ${pane} ??= ${own}.store.entriesOf(${startMs});
        }
        ${addingCode(aggregates, `${own}.leaveOut`)}
      }`;
    return `if (weir_time_ms < ${startMs} || weir_time_ms >= ${endMs}) {
        ${startMs} = ${own}.slides.startOf(weir_time_ms);
        ${endMs} = ${own}.slides.shifted(${startMs}, 1);
        ${pane} = ${own}.store.entriesOf(${startMs});
      }
      ${guarded(adding)}`;
  },
  async open({ panes, slide, zone, aggregates, cache }, context) {
    const { store, kept, hooks } = await openState<Sums, { closedMs: number }>(context, cache, {
      closedMs: Number.NEGATIVE_INFINITY,
    });
    const [keyOf] = keyReaders(context);
    const strays = strayValues(context.node.name, aggregates, kept);
    const empty = compile<() => Sums>(`function emptySums() { return ${emptySumsCode(aggregates)}; }`);
    const merge = merger(aggregates);
    const add = compile<(sums: Sums, row: Row, leaveOut: LeaveOut) => void>(
      `function addRow(sums, row, leaveOut) {
        ${localsFromRow(["weir_id", "weir_due_us", ...context.node.reads])}
        try { ${addingCode(aggregates, "leaveOut")} } catch (thrown) { throw new RowError(row, thrown); }
      }`,
      { functions: context.functions },
    );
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
    const slides = windowsIn(zone, slide);
    const paneOf = (row: Row): number => slides.startOf(timeOf(row));
    const nextEndMs = (): number => slides.shifted(Math.max(store.firstSpace(), kept.closedMs), 1);

    async function closeWindow(endMs: number): Promise<void> {
      const startMs = slides.shifted(endMs, -panes);
      const timeMs = slides.resultTime(endMs);
      const starts = Array.from({ length: panes }, (_, at) => slides.shifted(startMs, at));
      for await (const entries of panes > 1 ? store.scanSums(starts, merge) : store.scan(startMs)) {
        context.emit(entries.map(([key, sums]) => resultOf(key, sums, startMs, endMs, timeMs)));
        await context.drained();
      }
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
      inLoop: { store, kept, slides, leaveOut: strays.leaveOut, watermarkMs: context.watermarkMs },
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

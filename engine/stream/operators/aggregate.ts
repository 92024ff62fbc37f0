// Aggregates by key over tumbling or sliding windows. A row is added to one pane, as long as the slide, and a window
// is the sum of its panes: so a row costs the same however many windows it is in.
import * as v from "valibot";
import type { Planner } from "../../job/job.ts";
import { asKey, type Key } from "../../job/keys.ts";
import type { Field } from "../../job/schema.ts";
import { named, positiveDuration } from "../../job/settings.ts";
import { decodedFor, keySearch } from "../compile/key_search.ts";
import { compile, localsFromRow, type Row, rowLiteral } from "../compile/row.ts";
import { type LeaveOut, strayValues } from "../compile/stray_values.ts";
import { type Aggregate, addingCode, copyingMerge, merger, resultCode, type Sums, widthOf } from "../compile/sums.ts";
import { type Context, defineOperator, type Operator } from "../operator.ts";
import { Panes } from "../state/panes.ts";
import { SCAN_ENTRIES, type Store } from "../state/store.ts";
import { Windows } from "../state/windows.ts";
import { windowsIn } from "../state/zoned_windows.ts";
import {
  cacheOption,
  checkZone,
  keyReaders,
  openDiskStore,
  requireEventTime,
  restoreState,
  timeOf,
  zoneOption,
} from "./stateful.ts";

const MAX_PANES = 1000;

function aggregateOf(name: string, text: string, { expression, refuse }: Planner): Aggregate {
  const at = ["aggregates", name];
  const [, operation, argument] =
    /^\s*(count|sum|min|max|avg)\s*\((.*)\)\s*$/is.exec(text) ??
    refuse(`"${text}" is no aggregate. Write count(), sum(x), min(x), max(x) or avg(x).`, at);
  const counts = operation.toLowerCase() === "count";
  const { code, type, reads } = expression(counts && /^\s*\*?\s*$/.test(argument) ? "1" : argument, at);
  if (type === "string" && !counts) refuse(`"${text}" uses text as a number. Wrap it in Number().`, at);
  return { name, operation: operation.toLowerCase(), code, reads };
}

/** A store on disk must first fetch the entries of a whole batch, so it takes rows outside the loop. */
function adderOnDisk(
  store: Store<Sums>,
  aggregates: Aggregate[],
  { slides, kept, leaveOut }: { slides: Windows; kept: { lateRows: number }; leaveOut: LeaveOut },
  context: Context,
): Operator["process"] {
  const [keyOf] = keyReaders(context);
  const paneOf = (row: Row): number => slides.startOf(timeOf(row));
  const empty = (): Sums => Array(widthOf(aggregates)).fill(0);
  const add = compile<(sums: Sums, base: number, row: Row, leaveOut: LeaveOut) => void>(
    `function addRow(sums, base, row, leaveOut) {
      ${localsFromRow(["weir_id", "weir_due_us", ...context.node.reads])}
      try { ${addingCode(aggregates, "leaveOut")} } catch (thrown) { throw new RowError(row, thrown); }
    }`,
    { functions: context.functions },
  );
  return (rows) =>
    store.using(
      () => rows.map((row) => [paneOf(row), keyOf(row)]),
      () => {
        const openMs = slides.startOf(context.watermarkMs());
        for (const row of rows) {
          const pane = paneOf(row);
          const key = keyOf(row);
          if (pane < openMs) kept.lateRows++;
          else add(store.update(pane, key, empty), 0, row, leaveOut);
        }
      },
    );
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
  fuses: ({ settings }) => settings.state === "memory",
  decodes: ({ aggregates }, { keys }) => [...keys.flatMap(decodedFor), ...aggregates.flatMap(({ reads }) => reads)],
  fragment({ aggregates }, fragment) {
    const { node, opened, local, before, guarded } = fragment;
    const [own, openMs, startMs, endMs, pane] = ["aggregate", "openMs", "startMs", "endMs", "pane"].map(local);
    before(`const ${own} = ${opened()}.inLoop;
      const ${openMs} = ${own}.slides.startOf(${own}.watermarkMs());
      let ${startMs} = Infinity, ${endMs} = -Infinity, ${pane};`);
    const { declaration, key, find } = keySearch(
      node.keys[0],
      node.keys[0]?.type === "any" ? asKey : undefined,
      fragment,
    );
    const adding = `${declaration}
      if (${startMs} < ${openMs}) {
        ${own}.kept.lateRows++;
      } else {
        let number = ${pane}.${find};
        if (number < 0) number = ${own}.store.open(${pane}, ${key});
        const sums = ${pane}.values;
        const base = number * ${widthOf(aggregates)};
        ${addingCode(aggregates, `${own}.leaveOut`)}
      }`;
    return `if (weir_time_ms < ${startMs} || weir_time_ms >= ${endMs}) {
        ${startMs} = ${own}.slides.startOf(weir_time_ms);
        ${endMs} = ${own}.slides.shifted(${startMs}, 1);
        if (${startMs} >= ${openMs}) ${pane} = ${own}.store.paneAt(${startMs});
      }
      ${guarded(adding)}`;
  },
  async open({ panes, slide, zone, aggregates, cache }, context) {
    const width = widthOf(aggregates);
    const isOnDisk = context.job.settings.state === "disk";
    const store = isOnDisk ? await openDiskStore<Sums>(context, cache) : new Panes(context, width);
    const { kept, hooks } = await restoreState(store, context, { closedMs: Number.NEGATIVE_INFINITY });
    const strays = strayValues(context.node.name, aggregates, kept);
    const merge = merger(aggregates);
    const code = new Map([
      ...Object.entries({
        weir_id: "sums[base]",
        weir_due_us: "sums[base + 1]",
        weir_time_ms: "time",
        window_start: "start",
        window_end: "end",
      }),
      ...aggregates.map((one, index) => [one.name, resultCode(one, index)] as const),
    ]);
    const literal = rowLiteral(context.node.outputs[0].schema, (name) => code.get(name) ?? "key");
    const resultOf = compile<
      (key: Key, sums: ArrayLike<number>, base: number, start: number, end: number, time: number) => Row
    >(`function windowRow(key, sums, base, start, end, time) { return ${literal}; }`);
    const slides = windowsIn(zone, slide);
    const nextEndMs = (): number => slides.shifted(Math.max(store.firstSpace(), kept.closedMs), 1);

    async function* resultsOf(startMs: number, endMs: number): AsyncGenerator<Row[]> {
      const timeMs = slides.resultTime(endMs);
      const starts = Array.from({ length: panes }, (_, at) => slides.shifted(startMs, at));
      if (store instanceof Panes) {
        const { keys, values: sums } = store.summed(starts, merge);
        for (let from = 0; from < keys.length; from += SCAN_ENTRIES) {
          const some = keys.slice(from, from + SCAN_ENTRIES);
          yield some.map((key, at) => resultOf(key, sums, (from + at) * width, startMs, endMs, timeMs));
        }
        return;
      }
      for await (const entries of panes > 1 ? store.scanSums(starts, copyingMerge(merge)) : store.scan(startMs))
        yield entries.map(([key, sums]) => resultOf(key, sums, 0, startMs, endMs, timeMs));
    }

    async function closeWindow(endMs: number): Promise<void> {
      const startMs = slides.shifted(endMs, -panes);
      for await (const rows of resultsOf(startMs, endMs)) {
        context.emit(rows);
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
    const inLoop = { store, kept, slides, leaveOut: strays.leaveOut, watermarkMs: context.watermarkMs };
    return {
      ...hooks,
      inLoop,
      metrics: () => ({ ...hooks.metrics?.(), warnings: strays.warnings() }),
      process: store instanceof Panes ? undefined : adderOnDisk(store, aggregates, inLoop, context),
      watermark: (timeMs) => (isDue(timeMs) ? closeUpTo(timeMs) : undefined),
      earliestOutput: (timeMs) => slides.earliestResult(timeMs),
    };
  },
});

import { expressionText, positiveDuration } from "../../job/settings.ts";
import { evaluator, type Row } from "../compile/row.ts";
import { defineOperator } from "../operator.ts";
import { windowsIn } from "../state/zoned_windows.ts";
import { cacheOption, checkZone, keyReaders, openState, requireEventTime, timeOf, zoneOption } from "./stateful.ts";

export function isRank(value: number | null | undefined): value is number {
  return value !== null && value !== undefined && !Number.isNaN(value);
}

/** No number is greater than text such as "#DIV/0!", so a stray cell that came first would stay the highest. */
function outranks(rank: number, best: number): boolean {
  return rank > best || (typeof rank === "number" && Number.isNaN(Number(best)));
}

/** Adds a row that has this rank to the leaders, or puts it in their place, unless it is behind them. */
export function compete(leaders: Row[], row: Row, rank: number, rankOf: (row: Row) => unknown): void {
  const best = leaders.length > 0 ? (rankOf(leaders[0]) as number) : rank;
  if (outranks(rank, best)) leaders.length = 0;
  if (leaders.length === 0 || rank === best) leaders.push(row);
}

const noRows = (): Row[] => [];

/** Of each key and tumbling window, keeps the rows that share the highest value of `by`. Null and NaN are no value. */
export const top = defineOperator({
  options: { window: positiveDuration, by: expressionText, ...zoneOption, ...cacheOption },
  order: { input: "preferred", output: "time" },
  plan(options, planner) {
    requireEventTime(planner);
    checkZone(options.zone, options.window, planner);
    const config = { ...options, by: planner.expression(options.by, ["by"]) };
    return { config, schema: planner.inputs[0].schema, single: planner.keys.length === 0 };
  },
  async open({ window, zone, by, cache }, context) {
    const { store, kept, hooks } = await openState<Row[]>(context, cache);
    const [keyOf] = keyReaders(context);
    const rankOf = evaluator<number | null | undefined>(by, context.functions);
    const windows = windowsIn(zone, window);
    const windowOf = (row: Row): number => windows.startOf(timeOf(row));

    function take(row: Row, openMs: number): void {
      const startMs = windowOf(row);
      if (startMs < openMs) return void kept.lateRows++;
      const rank = rankOf(row);
      if (isRank(rank)) compete(store.update(startMs, keyOf(row), noRows), row, rank, rankOf);
    }
    return {
      ...hooks,
      process: (rows) =>
        store.using(
          () => rows.map((row) => [windowOf(row), keyOf(row)]),
          () => {
            const openMs = windows.startOf(context.watermarkMs());
            for (const row of rows) take(row, openMs);
          },
        ),
      watermark: (timeMs) =>
        windows.close(store, timeMs, (entries, startMs) => {
          // A leader's own time may be behind the watermark that has already been passed on.
          const weir_time_ms = windows.resultTime(windows.shifted(startMs, 1));
          context.emit(entries.flatMap(([, leaders]) => leaders.map((row) => ({ ...row, weir_time_ms }))));
          return context.drained();
        }),
      earliestOutput: (timeMs) => windows.earliestResult(timeMs),
    };
  },
});

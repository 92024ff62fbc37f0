import { expressionText, positiveDuration } from "../../job/settings.ts";
import { evaluator, type Row } from "../compile/row.ts";
import { defineOperator } from "../operator.ts";
import { closeWindows } from "../state/store.ts";
import { cacheOption, keyReaders, openState, requireEventTime, windowStarts } from "./stateful.ts";

/** Of each key and tumbling window, keeps the rows that share the highest value of `by`. */
export const top = defineOperator({
  options: { window: positiveDuration, by: expressionText, ...cacheOption },
  plan(options, planner) {
    requireEventTime(planner);
    const config = { ...options, by: planner.expression(options.by, ["by"]) };
    return { config, schema: planner.inputs[0].schema, single: planner.keys.length === 0 };
  },
  async open({ window, by, cache }, context) {
    const { store, kept, hooks } = await openState<Row[]>(context, cache);
    const [keyOf] = keyReaders(context);
    const rankOf = evaluator<number>(by, context.functions);
    const windowOf = windowStarts(window);
    const take = (row: Row): void => {
      if (windowOf(row) + window <= context.watermarkMs()) return void kept.lateRows++;
      const leaders = store.update(windowOf(row), keyOf(row), () => []);
      if (leaders.length > 0 && rankOf(row) > rankOf(leaders[0])) leaders.length = 0;
      if (leaders.length === 0 || rankOf(row) === rankOf(leaders[0])) leaders.push(row);
    };
    return {
      ...hooks,
      process: (rows) =>
        store.using(
          () => rows.map((row) => [windowOf(row), keyOf(row)]),
          () => rows.forEach(take),
        ),
      watermark: (timeMs) =>
        closeWindows(store, timeMs - window, (entries, startMs) => {
          // A leader's own time may be behind the watermark that has already been passed on.
          context.emit(
            entries.flatMap(([, leaders]) => leaders.map((row) => ({ ...row, weir_time_ms: startMs + window - 1 }))),
          );
        }),
    };
  },
});

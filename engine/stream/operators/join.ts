import { positiveDuration } from "../../job/settings.ts";
import type { Row } from "../compile/row.ts";
import { defineOperator } from "../operator.ts";
import { closeWindows } from "../state/store.ts";
import {
  cacheOption,
  combiner,
  keyReaders,
  openState,
  requireEventTime,
  requireKey,
  sideBySide,
  windowStarts,
} from "./stateful.ts";

/** Pairs the rows of two inputs that have the same key and tumbling window. A pair leaves when its second row comes. */
export const join = defineOperator({
  options: { window: positiveDuration, ...cacheOption },
  inputs: [2, 2],
  plan(options, planner) {
    requireEventTime(planner);
    requireKey(planner);
    const { schema, origins } = sideBySide(planner.inputs);
    return { config: { ...options, origins }, schema };
  },
  async open({ window, origins, cache }, context) {
    const { store, kept, hooks } = await openState<Row[][], { heldRows: number }>(context, cache, { heldRows: 0 });
    const keys = keyReaders(context);
    const combine = combiner(context.node.outputs[0].schema, origins);
    const windowOf = windowStarts(window);
    const noRows = (): Row[][] => [[], []];

    function match(rows: Row[], input: number): void {
      const pairs: Row[] = [];
      for (const row of rows) {
        if (windowOf(row) + window <= context.watermarkMs()) {
          kept.lateRows++;
          continue;
        }
        const sides = store.update(windowOf(row), keys[input](row), noRows);
        sides[input].push(row);
        kept.heldRows++;
        for (const other of sides[1 - input]) pairs.push(combine(input === 0 ? [row, other] : [other, row]));
        if (pairs.length >= context.job.settings.batch_rows) context.emit(pairs.splice(0));
      }
      context.emit(pairs);
    }
    return {
      ...hooks,
      process: (rows, input) =>
        store.using(
          () => rows.map((row) => [windowOf(row), keys[input](row)]),
          () => match(rows, input),
        ),
      watermark: (timeMs) =>
        closeWindows(store, timeMs - window, (entries) => {
          for (const [, [left, right]] of entries) kept.heldRows -= left.length + right.length;
        }),
    };
  },
});

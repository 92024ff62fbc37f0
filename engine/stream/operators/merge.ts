import { fieldNames } from "../../job/schema.ts";
import type { Row } from "../compile/row.ts";
import { defineOperator } from "../operator.ts";
import { cacheOption, openState, requireEventTime } from "./stateful.ts";

const timeOf = (row: Row): number => row.weir_time_ms as number;

/** Each batch waits whole in the store. Only its earliest time is kept at hand. */
interface Waiting {
  heldRows: number;
  earliestMs: Map<number, number>;
  batches: number;
}

/** Puts the rows of its inputs in order of event time. A row leaves once no input can bring an earlier one. */
export const merge = defineOperator({
  options: cacheOption,
  inputs: [2, Number.POSITIVE_INFINITY],
  plan(options, planner) {
    requireEventTime(planner);
    const [first, ...others] = planner.inputs;
    const names = ({ schema }: typeof first): string => fieldNames(schema).toSorted().join(", ");
    const unlike = others.find((input) => names(input) !== names(first));
    if (unlike)
      planner.refuse(
        `"${first.name}" has ${names(first)}, and "${unlike.name}" has ${names(unlike)}. Project both to the same fields.`,
      );
    const agreed = (name: string, type: string): boolean =>
      others.every(({ schema }) => schema.fields.some((field) => field.name === name && field.type === type));
    const fields = first.schema.fields.map(({ name, type }) => ({
      name,
      type: agreed(name, type) ? type : ("any" as const),
    }));
    return { config: options, schema: { fields, timed: true }, single: planner.keys.length === 0 };
  },
  async open({ cache }, context) {
    const { store, kept, hooks } = await openState<Row[], Waiting>(context, cache, {
      heldRows: 0,
      earliestMs: new Map(),
      batches: 0,
    });
    const hold = (batch: number, rows: Row[]): void => {
      if (rows.length === 0) kept.earliestMs.delete(batch);
      else
        kept.earliestMs.set(
          batch,
          rows.reduce((least, row) => Math.min(least, timeOf(row)), Number.POSITIVE_INFINITY),
        );
      if (rows.length === 0) store.delete(0, batch);
      else store.set(0, batch, rows);
    };
    function release(batches: number[], timeMs: number): void {
      const ready = batches.flatMap((batch) => {
        const rows = store.get(0, batch) ?? [];
        hold(
          batch,
          rows.filter((row) => timeOf(row) >= timeMs),
        );
        return rows.filter((row) => timeOf(row) < timeMs);
      });
      kept.heldRows -= ready.length;
      ready.sort((a, b) => timeOf(a) - timeOf(b));
      const { batch_rows } = context.job.settings;
      for (let at = 0; at < ready.length; at += batch_rows) context.emit(ready.slice(at, at + batch_rows));
    }
    return {
      ...hooks,
      process(rows) {
        const inTime = rows.filter((row) => timeOf(row) >= context.watermarkMs());
        kept.lateRows += rows.length - inTime.length;
        kept.heldRows += inTime.length;
        return store.using(
          () => [],
          () => hold(kept.batches++, inTime),
        );
      },
      watermark(timeMs) {
        const batches: number[] = [];
        for (const [batch, earliestMs] of kept.earliestMs) if (earliestMs < timeMs) batches.push(batch);
        return store.using(
          () => batches.map((batch) => [0, batch]),
          () => release(batches, timeMs),
        );
      },
    };
  },
});

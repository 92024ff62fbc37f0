// Rows wait in the store in sorted pages, and only the first row's place of each page is kept at hand. Pages are merged
// a few at a time, and what cannot leave yet goes back as pages that each span less time: so memory stays bounded.
import TinyQueue from "tinyqueue";
import { USABLE_SHARE } from "../../formats/recording.ts";
import { fieldNames } from "../../job/schema.ts";
import type { Row } from "../compile/row.ts";
import { defineOperator } from "../operator.ts";
import { bytesOf } from "../state/size.ts";
import { cacheOption, openState, requireEventTime, timeOf } from "./stateful.ts";

/** The share of the cache, or of the memory budget, that the pages of one round may take. */
const ROUND_SHARE = 0.25;
/** With fewer pages in a round, each row would be written back many times. */
const LEAST_PAGES = 8;
/** More rows than one input will ever bring. */
const TURNS_PER_INPUT = 2 ** 45;

/** Rows of one time leave by `turn`: the first input's first, and each input's as they came. */
interface Place {
  timeMs: number;
  turn: number;
}

type Placed = Place & { row: Row };
type Page = Place & { id: number; bytes: number };

export interface Waiting {
  heldRows: number;
  /** The id of the next page. */
  batches: number;
  arrivals: number;
  /** A heap, which the queue keeps in this very array. */
  pages: Page[];
}

export const byPlace = (a: Place, b: Place): number => a.timeMs - b.timeMs || a.turn - b.turn;

/** Puts the rows of its inputs in order of event time. A row leaves once no input can bring an earlier one. */
export const merge = defineOperator({
  options: cacheOption,
  inputs: [2, Number.POSITIVE_INFINITY],
  order: { input: "preferred", output: "time" },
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
    const nothing: Waiting = { heldRows: 0, batches: 0, arrivals: 0, pages: [] };
    const { store, kept, hooks } = await openState<Placed[], Waiting>(context, cache, nothing);
    const { batch_rows, memory = Number.POSITIVE_INFINITY } = context.job.settings;
    const roundBytes = ROUND_SHARE * Math.min(cache, (memory * USABLE_SHARE) / context.node.parallelism);
    const pages = new TinyQueue(kept.pages, byPlace);

    function hold(sorted: Placed[]): void {
      for (let at = 0; at < sorted.length; at += batch_rows) {
        const page = sorted.slice(at, at + batch_rows);
        const id = kept.batches++;
        store.set(0, id, page);
        pages.push({ timeMs: page[0].timeMs, turn: page[0].turn, id, bytes: bytesOf(page) });
      }
    }

    function admit(rows: Row[], input: number): void {
      const firstTurn = input * TURNS_PER_INPUT + kept.arrivals;
      kept.arrivals += rows.length;
      hold(rows.map((row, at) => ({ timeMs: timeOf(row), turn: firstTurn + at, row })).sort(byPlace));
    }

    function take(id: number): Placed[] {
      const page = store.get(0, id) ?? [];
      store.delete(0, id);
      return page;
    }

    const isDue = (watermarkMs: number): boolean => (pages.peek()?.timeMs ?? watermarkMs) < watermarkMs;

    function mergeRound(ids: number[], watermarkMs: number): void {
      const sorted = ids.flatMap(take).sort(byPlace);
      const next = pages.peek();
      const mustWait = (place: Place): boolean =>
        place.timeMs >= watermarkMs || (next !== undefined && byPlace(place, next) > 0);
      const firstWaiting = sorted.findIndex(mustWait);
      if (firstWaiting >= 0) hold(sorted.splice(firstWaiting));
      kept.heldRows -= sorted.length;
      for (let at = 0; at < sorted.length; at += batch_rows)
        context.emit(sorted.slice(at, at + batch_rows).map(({ row }) => row));
    }

    async function release(watermarkMs: number): Promise<void> {
      while (isDue(watermarkMs)) {
        const ids: number[] = [];
        for (let bytes = 0; isDue(watermarkMs) && (bytes < roundBytes || ids.length < LEAST_PAGES); ) {
          const page = pages.pop() as Page;
          ids.push(page.id);
          bytes += page.bytes;
        }
        await store.using(
          () => ids.map((id) => [0, id]),
          () => mergeRound(ids, watermarkMs),
        );
        await context.drained();
      }
    }

    return {
      ...hooks,
      process(rows, input) {
        const inTime = rows.filter((row) => timeOf(row) >= context.watermarkMs());
        kept.lateRows += rows.length - inTime.length;
        kept.heldRows += inTime.length;
        return store.using(
          () => [],
          () => admit(inTime, input),
        );
      },
      watermark: (timeMs) => (isDue(timeMs) ? release(timeMs) : undefined),
    };
  },
});

// The part of migrate.ts that rewrites the stores of operators, in memory or on disk.
import { mkdtemp, rm } from "node:fs/promises";
import { hashOf } from "../../base/hash.ts";
import type { Expression } from "../../job/expression.ts";
import type { Job, JobNode } from "../../job/job.ts";
import { asKey, type Key, matchKey } from "../../job/keys.ts";
import { evaluator, type Row, type UserFunctions } from "../compile/row.ts";
import { type Aggregate, copyingMerge, merger } from "../compile/sums.ts";
import { byPlace, type Waiting } from "../operators/merge.ts";
import { openState, type State, timeOf } from "../operators/stateful.ts";
import { compete, isRank } from "../operators/top.ts";
import { Overflow, PAGE_SPACE, type PageRanges } from "../state/overflow.ts";
import { bytesOf } from "../state/size.ts";
import type { Store } from "../state/store.ts";
import { Windows } from "../state/windows.ts";
import { type ChainState, functionsOf } from "../task/chain.ts";
import type { TaskState } from "../task/task.ts";

export interface Subtask {
  task: TaskState;
  stage: ChainState[number];
  /** Where its store is, if that is on disk. */
  file: string;
}

/** What the stateful operators' plans have among them. */
interface Config {
  cache: number;
  window?: number;
  slide?: number;
  by: Expression;
  aggregates: Aggregate[];
}

/** Puts each entry's new value in the space that `spaceOf` gives for its own. */
async function rewrite<Value>(
  store: Store<Value>,
  spaceOf: (space: number) => number,
  newValue: (value: Value, key: Key) => unknown,
): Promise<void> {
  for (const space of store.spaces()) {
    for await (const entries of store.scan(space)) {
      await store.using(
        () => [],
        () => {
          for (const [key, value] of entries) store.set(spaceOf(space), key, newValue(value, key) as Value);
        },
      );
    }
    if (spaceOf(space) !== space) await store.drop(space);
  }
}

/** A merge kept each batch as it came, and beside it only its earliest time. */
async function sortPages({ store, kept }: State<Row[], Waiting & { earliestMs?: unknown }>): Promise<void> {
  kept.arrivals ??= 0;
  if (kept.earliestMs === undefined) return;
  kept.earliestMs = undefined;
  kept.pages = [];
  await rewrite(
    store,
    (space) => space,
    (rows, key) => {
      const id = key as number;
      // A store on disk does not give the batches in the order that they came.
      const page = rows.map((row, at) => ({ timeMs: timeOf(row), turn: id + at / rows.length, row })).sort(byPlace);
      kept.pages.push({ timeMs: page[0].timeMs, turn: page[0].turn, id, bytes: bytesOf(page) });
      return page;
    },
  );
  kept.arrivals = kept.batches;
}

/** A top could be led by rows that have no rank. */
function ranked(rows: Row[], by: Expression, functions: UserFunctions): Row[] {
  const rankOf = evaluator<number | null | undefined>(by, functions);
  const leaders: Row[] = [];
  for (const row of rows) {
    const rank = rankOf(row);
    if (isRank(rank)) compete(leaders, row, rank, rankOf);
  }
  return leaders;
}

/** Makes one entry of the two that a key has. */
function combinerOf({ type, config }: JobNode): (own: never, other: never) => unknown {
  if (type === "aggregate") return copyingMerge(merger((config as Config).aggregates));
  if (type === "top") return (own: Row[], other: Row[]) => [...own, ...other];
  if (type === "table") return (own) => own;
  return (own: Row[][], other: Row[][]) => own.map((rows, input) => [...rows, ...other[input]]);
}

type Keyed = State<Row[][], { closedMs?: number; pages?: PageRanges }>;

/** Takes an entry to the subtask and the key that its rows now go to. */
async function moveEntry(
  node: JobNode,
  space: number,
  [from, oldKey]: [Keyed, Key],
  [to, key]: [Keyed, Key],
): Promise<void> {
  const combine = combinerOf(node);
  const overflow = new Overflow(from.store, from.kept.pages ?? new Map());
  let value: Row[][] = [];
  await from.store.using(
    () => [[space, oldKey]],
    () => {
      value = from.store.get(space, oldKey) ?? [];
      from.store.delete(space, oldKey);
    },
  );
  if (from.kept.heldRows !== null && to.kept.heldRows !== null) {
    for (const [input, rows] of value.entries()) {
      await overflow.bringForward({ space, key: oldKey, input }, () => rows, Number.POSITIVE_INFINITY);
      from.kept.heldRows -= rows.length;
      to.kept.heldRows += rows.length;
    }
  }
  await to.store.using(
    () => [[space, key]],
    () => {
      const own = to.store.get(space, key);
      to.store.set(space, key, own === undefined ? value : (combine(own as never, value as never) as Row[][]));
    },
  );
  if (from.kept.closedMs !== undefined) to.kept.closedMs = Math.max(from.kept.closedMs, to.kept.closedMs ?? 0);
}

/**
 * Rows with a missing key went to another subtask than those with a null one, and were stored there under null. In a
 * join or a gather, the text that spells a number was a key of its own.
 */
async function mendKeys(node: JobNode, states: Keyed[], subtasks: Subtask[], functions: UserFunctions): Promise<void> {
  const subtaskOf = (key: Key): number => (hashOf(key) >>> 1) % states.length;
  const newKeyOf = node.inputs.length > 1 ? matchKey : asKey;
  for (const [subtask, from] of states.entries()) {
    // Rows that wait at a subtask's input, to be put in order, have a place only among that subtask's own.
    for (const [input, lanes] of subtasks[subtask].task.held ?? []) {
      const keyOf = evaluator(node.keys[input], functions);
      const rows = states.length > 1 ? lanes.flat().flatMap((item) => (Array.isArray(item) ? item : [])) : [];
      if (rows.some((row) => subtaskOf(asKey(keyOf(row))) !== subtask))
        throw new Error(
          `rows without a key, or with a number as text for one, are on their way to "${node.name}". Finish the job with Weir 0.1.`,
        );
    }
    for (const space of from.store.spaces().filter((one) => one !== PAGE_SPACE)) {
      const moves = (key: Key): boolean => newKeyOf(key) !== key || subtaskOf(key) !== subtask;
      const keys: Key[] = [];
      for await (const entries of from.store.scan(space)) keys.push(...entries.map(([key]) => key).filter(moves));
      for (const key of keys)
        await moveEntry(node, space, [from, key], [states[subtaskOf(newKeyOf(key))], newKeyOf(key)]);
    }
  }
}

export async function migrateStores(job: Job, node: JobNode, subtasks: Subtask[]): Promise<void> {
  const { cache, window, slide = window, by } = node.config as Config;
  const functions = await functionsOf(job);
  const workFolder = await mkdtemp(`${subtasks[0].file}-`);
  const heldBytes = new BigInt64Array(new SharedArrayBuffer(8));
  const states: State<never, never>[] = [];
  try {
    for (const { stage, file } of subtasks)
      states.push(await openState({ job, heldBytes, workFolder, restored: { state: stage.state, file } }, cache));
    if (node.type !== "merge" && node.keys.some(({ type }) => type === "any"))
      await mendKeys(node, states, subtasks, functions);
    for (const [subtask, state] of states.entries()) {
      if (node.type === "merge") await sortPages(state);
      if (slide !== undefined) {
        // A length such as 4.1s was read as 4099.999… ms, and the windows are stored under multiples of that.
        const windows = new Windows(slide);
        await rewrite<Row[]>(
          state.store,
          (startMs) => windows.shifted(startMs, 0),
          (value) => (node.type === "top" ? ranked(value, by, functions) : value),
        );
      }
      const { stage, file } = subtasks[subtask];
      stage.state = await state.hooks.snapshot?.({ file, flush() {} });
    }
  } finally {
    await Promise.all(states.map(({ store }) => store.close()));
    await rm(workFolder, { recursive: true });
  }
}

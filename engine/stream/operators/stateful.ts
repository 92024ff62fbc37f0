// What the operators with state share: their options, their store, and the count of late rows.

import * as v from "valibot";
import type { Planner } from "../../job/job.ts";
import { asKey, type Key } from "../../job/keys.ts";
import { size } from "../../job/settings.ts";
import { evaluator, type Row } from "../compile/row.ts";
import type { Context, Operator } from "../operator.ts";
import type { DiskStore } from "../state/disk_store.ts";
import { MemoryStore } from "../state/memory_store.ts";
import type { Store } from "../state/store.ts";
import { DAY_MS, isOffset, windowsIn } from "../state/zoned_windows.ts";

/** Of each subtask, where state is on disk. */
export const cacheOption = { cache: v.optional(size, "32mb") };

/** Where its windows begin, if not by UTC: an offset such as +09:00, or a name such as Asia/Tokyo. */
export const zoneOption = { zone: v.optional(v.string()) };

export function checkZone(zone: string | undefined, lengthMs: number | undefined, { refuse }: Planner): void {
  if (zone === undefined) return;
  if (!Number.isInteger(lengthMs)) refuse('"zone" needs a "window" of whole milliseconds.', ["zone"]);
  try {
    windowsIn(zone, DAY_MS);
  } catch {
    refuse(`there is no zone "${zone}". Give a name such as Asia/Tokyo, or an offset such as "+09:00".`, ["zone"]);
  }
  if (!isOffset(zone) && Number(lengthMs) % DAY_MS !== 0)
    refuse(`a zone's name needs windows of whole days, since its clocks may change. Give an offset such as "+09:00".`, [
      "zone",
    ]);
}

export interface State<Value, Extra = object> {
  store: Store<Value>;
  /** Kept by a checkpoint beside the store. */
  kept: { lateRows: number; heldRows: number | null } & Extra;
  /** The hooks that every such operator has. */
  hooks: Pick<Operator, "snapshot" | "metrics" | "close">;
}

export async function openDiskStore<Value>(
  context: Pick<Context, "job" | "heldBytes" | "workFolder">,
  cacheBytes: number,
): Promise<DiskStore<Value>> {
  return (await import("../state/disk_store.ts")).DiskStore.open(context, cacheBytes);
}

export async function openState<Value, Extra = object>(
  context: Pick<Context, "job" | "restored" | "heldBytes" | "workFolder">,
  cacheBytes: number,
  extra = {} as Extra,
): Promise<State<Value, Extra>> {
  const isOnDisk = context.job.settings.state === "disk";
  const store = isOnDisk ? await openDiskStore<Value>(context, cacheBytes) : new MemoryStore<Value>(context);
  return { store, ...(await restoreState(store, context, extra)) };
}

/** Restores a store, and gives what goes with it. */
export async function restoreState<Extra>(
  store: Pick<Store<unknown>, "size" | "snapshot" | "restore" | "metrics" | "close">,
  context: Pick<Context, "restored">,
  extra: Extra,
): Promise<Omit<State<unknown, Extra>, "store">> {
  const saved = context.restored?.state as { store: unknown; kept: State<unknown, Extra>["kept"] } | undefined;
  if (saved) await store.restore(saved.store, context.restored?.file ?? "");
  const kept = saved?.kept ?? { lateRows: 0, heldRows: null, ...extra };
  const hooks: State<unknown>["hooks"] = {
    snapshot: async ({ file }) => ({ store: await store.snapshot(file), kept }),
    metrics: () => ({ ...store.metrics(), held_rows: kept.heldRows ?? store.size, late_rows: kept.lateRows }),
    close: () => store.close(),
  };
  return { kept, hooks };
}

export function requireEventTime({ inputs, refuse }: Planner): void {
  const untimed = inputs.find(({ schema }) => !schema.timed);
  if (untimed) refuse(`the rows of "${untimed.name}" have no event time. Give their source an "event_time".`);
}

export function requireKey({ keys, refuse }: Planner): void {
  if (keys.length === 0) refuse('"key" is missing. Add the expression that its rows are matched by.');
}

export function timeOf(row: Row): number {
  return row.weir_time_ms as number;
}

/** For each input. Without a key, all rows have the same one. */
export function keyReaders({ node, functions }: Context): ((row: Row) => Key)[] {
  return node.inputs.map((_, input) => {
    const key = node.keys[input];
    if (key === undefined) return () => 0;
    const read = evaluator<Key>(key, functions);
    return key.type === "any" ? (row) => asKey(read(row)) : read;
  });
}

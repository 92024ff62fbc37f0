// One part of a suite that was split among machines.
import * as v from "valibot";
import { InputError } from "../base/errors.ts";

const MAX_SHARDS = 1000;
const place = v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(MAX_SHARDS));

/** `index` counts from 1. */
export const shardSchema = v.object({ index: place, count: place });
export type Shard = v.InferOutput<typeof shardSchema>;

/** "2/3". */
export function parseShard(text: string, label: string): Shard {
  const [, index, count] = /^(\d+) *\/ *(\d+)$/.exec(text.trim()) ?? [];
  const parsed = v.safeParse(shardSchema, { index: Number(index), count: Number(count) });
  if (parsed.success && parsed.output.index <= parsed.output.count) return parsed.output;
  throw new InputError(`${label} needs a part and the number of parts, from 1/3 to 3/3 for three, not "${text}".`);
}

/** Every `count`th item, so that neighbours, which tend to cost alike, go to different shards. */
export function itemsOf<Item>({ index, count }: Shard, items: Item[]): Item[] {
  return items.filter((_, at) => at % count === index - 1);
}

/** A suite that lacks a part would pass a gate on what is left. */
export function checkWhole(shards: Shard[], paths: string): void {
  const [{ count }] = shards;
  if (shards.some((shard) => shard.count !== count)) {
    throw new InputError(`Cannot join ${paths}: the suite was split in different ways. Give the shards of one run.`);
  }
  const missing = Array.from({ length: count }, (_, at) => at + 1).filter(
    (index) => !shards.some((shard) => shard.index === index),
  );
  if (missing.length > 0) {
    const names = missing.map((index) => `${index}/${count}`).join(", ");
    throw new InputError(`Cannot join ${paths}: shard ${names} is missing. Give every shard.`);
  }
}

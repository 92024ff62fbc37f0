// One shard's part of a load: every so manyth row of one timetable.
import type { Shard } from "../../formats/shard.ts";
import type { Feed } from "../feeds/feed.ts";

export function shareOf(whole: Feed, { index, count }: Shard): Feed {
  const offset = index - 1;
  const ownAmong = (rows: number, skipped: number): number => Math.max(0, Math.ceil((rows - skipped) / count));
  let toSkip = offset;
  function skip(): void {
    const rows = Math.min(toSkip, whole.available);
    if (whole.skip) whole.skip(rows);
    else for (let row = 0; row < rows; row++) whole.take();
    toSkip -= rows;
  }
  return {
    length: whole.length === null ? null : ownAmong(whole.length, offset),
    get available() {
      return ownAmong(whole.available, toSkip);
    },
    async refill() {
      for (skip(); whole.available === 0; skip()) await whole.refill();
    },
    take() {
      skip();
      toSkip = count - 1;
      return whole.take();
    },
    timetable: {
      dueUs: (row) => whole.timetable.dueUs(offset + row * count),
      rowsDue: (elapsedUs) => ownAmong(whole.timetable.rowsDue(elapsedUs), offset),
    },
    close: whole.close,
    warnings: whole.warnings,
  };
}

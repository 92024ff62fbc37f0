// What measuring leaves in a run folder.

import { join } from "node:path";
import type { RunCaller } from "../../engine/base/caller.ts";
import { identityOf } from "../../engine/harness/define/side.ts";
import type { Run } from "../../engine/harness/measure/run.ts";

/** Keeps the files that a body gave to `probe.file`. `prefix` tells the runs of one folder apart. */
export async function saveProbeFiles(
  folder: string,
  prefix: string,
  { side, forks }: Run,
  { keepJson }: RunCaller,
): Promise<void> {
  const identity = identityOf(side);
  const stem = `${prefix}-${side.name.replace(/[^\w.]+/g, "_").slice(0, 100)}`;
  for (const [fork, { warmups, iterations }] of forks.entries()) {
    for (const [warmup, phase] of [[true, warmups] as const, [false, iterations] as const]) {
      for (const [iteration, { files }] of phase.entries()) {
        const place = { fork: fork + 1, iteration: iteration + 1, warmup };
        for (const [at, file] of files.entries()) {
          const name = `${stem}-fork${place.fork}-${warmup ? "warmup" : "iteration"}${place.iteration}-${at + 1}.json`;
          await keepJson(join(folder, file.folder, name), { ...file.content, ...identity, ...place });
        }
      }
    }
  }
}

// The files that a benchmark loads or reads, found by running it briefly with a spy in each thread.
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Side } from "../harness/define/side.ts";
import { measure, type Schedule } from "../harness/measure/measure.ts";
import type { Phase } from "../harness/measure/round.ts";
import { runnable } from "../runtime/build/build.ts";
import { buildFolder, sourcePath, WEIR_ROOT } from "../runtime/build/build_folder.ts";
import type { Sighting } from "../runtime/file_spy.ts";

const LOOK_MS = 50;

export interface Footprint {
  /** Every path that was opened or looked for, whether or not it exists. Built files stand as their sources. */
  touched: Set<string>;
  /** Those of them that were read as folders. */
  listed: Set<string>;
}

const oneLook: Schedule = (runs, playing) => {
  if (playing.length > 0 || runs.some(({ forks, failure }) => forks.length > 0 || failure !== null)) return undefined;
  const pace: Phase["pace"] =
    runs[0].side.mode === "ss" ? { kind: "single" } : { kind: "timed", timeMs: LOOK_MS, sliceMs: LOOK_MS };
  return { warmup: () => undefined, measured: () => ({ iterations: 1, pace, together: true }) };
};

/** Undefined when a side failed. */
async function sightingsOf(sides: Side[], signal: AbortSignal): Promise<Sighting[][] | undefined> {
  const spy = await runnable(join(WEIR_ROOT, "engine/runtime/file_spy.ts"));
  const logs = sides.map(() => join(buildFolder(), `${randomUUID()}.sightings`));
  // A worker that is given flags of its own still gets those of NODE_OPTIONS.
  const watched = sides.map((side, at) => ({
    ...side,
    env: { ...side.env, NODE_OPTIONS: `--import ${spy.href}`, WEIR_SIGHTINGS: logs[at] },
  }));
  const runs = await measure(watched, oneLook, signal);
  if (runs.some(({ forks }) => forks.length === 0) || !logs.every(existsSync)) return undefined;
  return logs.map((log) =>
    readFileSync(log, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  );
}

function footprintFrom(sightings: Sighting[], { file }: Side): Footprint | undefined {
  const footprint: Footprint = { touched: new Set(), listed: new Set() };
  const threads = { started: new Set<number>(), watched: new Set<number>() };
  for (const sighting of sightings) {
    if (sighting.kind === "unseen") return undefined;
    if ("thread" in sighting) {
      threads[sighting.kind].add(sighting.thread);
      continue;
    }
    footprint.touched.add(sourcePath(sighting.path));
    if (sighting.kind === "listed") footprint.listed.add(sighting.path);
  }
  // A spy that missed the benchmark's own file does not work on this version of Node.
  const complete = footprint.touched.has(file) && [...threads.started].every((id) => threads.watched.has(id));
  return complete ? footprint : undefined;
}

/** One for each side, or undefined when any of them failed or did something that cannot be watched. */
export async function footprintsOf(sides: Side[], signal: AbortSignal): Promise<Footprint[] | undefined> {
  let sightings = await sightingsOf(sides, signal);
  // The process may have been Weir's own, building TypeScript that was loaded late. It is built the second time.
  if (sightings?.flat().some((one) => one.kind === "unseen" && one.cause === "process")) {
    sightings = await sightingsOf(sides, signal);
  }
  const footprints = sightings?.flatMap((ofSide, at) => footprintFrom(ofSide, sides[at]) ?? []);
  return footprints?.length === sides.length ? footprints : undefined;
}

// A recording on disk, and the part of one that is kept in memory.
import { appendFileSync, createReadStream, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { InputError } from "../../engine/base/errors.ts";
import { fileError } from "../../engine/base/file_errors.ts";
import { recordingHeaderSchema, type Snapshot, snapshotSchema } from "../../engine/formats/recording.ts";
import { checked, parseJson } from "../../engine/formats/stored.ts";
import { lineSplitter } from "../../engine/tables/lines.ts";
import { formatMoment } from "../../reports/render/numbers.ts";

const MAX_KEPT = 12_000;

/** Past the limit it keeps every second snapshot, then every fourth. Counters lose nothing by that. */
export class Kept {
  snapshots: Snapshot[] = [];
  traces: Snapshot["traces"] = [];
  /** When the latest snapshot came, by our own clock, and the pauses before the last few. */
  cameMs: number | undefined;
  pausesMs: number[] = [];
  #stride = 1;
  #seen = 0;

  /** Of a source that is being watched. What says that it has ended is always kept. */
  addLive(snapshot: Snapshot): void {
    this.add(() => snapshot, snapshot.status !== "running");
    if (snapshot.status === "unknown") return;
    if (this.cameMs !== undefined) this.pausesMs = [...this.pausesMs.slice(-8), Date.now() - this.cameMs];
    this.cameMs = Date.now();
  }

  /** `read` is called only for a snapshot that is kept. */
  add(read: () => Snapshot, isNeeded = false): void {
    if (this.#seen++ % this.#stride !== 0 && !isNeeded) return;
    const { traces, ...snapshot } = read();
    this.snapshots.push({ ...snapshot, traces: [] });
    if (this.traces.push(...traces) > 2 * MAX_KEPT) this.traces = this.traces.filter((_, at) => at % 2 === 0);
    if (this.snapshots.length <= MAX_KEPT) return;
    this.snapshots = this.snapshots.filter((_, at) => at % 2 === 0);
    this.#stride *= 2;
  }
}

/** Each snapshot then has only the traces that the one before did not, and none that is still on its way. */
export async function* withNewTraces(snapshots: AsyncIterable<Snapshot>): AsyncGenerator<Snapshot> {
  let known = new Set<number>();
  for await (const snapshot of snapshots) {
    const sinks = snapshot.operators.filter(({ kind }) => kind === "sink").map(({ name }) => name);
    const whole = snapshot.traces.filter(({ stages }) => sinks.includes(stages.at(-1)?.name ?? ""));
    yield { ...snapshot, traces: whole.filter(({ row }) => !known.has(row)) };
    known = new Set(whole.map(({ row }) => row));
  }
}

/** Lines are appended whole, so a recording that is cut off loses at most its last. */
export function recorder(path: string, source: string): (snapshot: Snapshot) => void {
  let opened = false;
  return (snapshot) => {
    try {
      if (!opened) {
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(path, `${JSON.stringify({ kind: "recording", version: 1, source })}\n`, { flag: "wx" });
        opened = true;
      }
      appendFileSync(path, `${JSON.stringify(snapshot)}\n`);
    } catch (thrown) {
      if ((thrown as NodeJS.ErrnoException).code !== "EEXIST") throw fileError("write", path, thrown);
      throw new InputError(
        `Cannot write ${path}: it exists, and a recording is never overwritten. Choose another name.`,
      );
    }
  };
}

/** A job file may be JSON too, so a recording is known by a "kind" that is nested in nothing. */
export async function isRecording(path: string): Promise<boolean> {
  const [opening = ""] = await createReadStream(path, { encoding: "utf8", end: 200 })
    .toArray()
    .catch((thrown) => Promise.reject(fileError("read", path, thrown)));
  return /^\s*\{[^{]*"kind"\s*:/.test(opening) || !/\.(ya?ml|json)$/i.test(path);
}

export async function readRecording(
  path: string,
  period: { sinceMs?: number; untilMs?: number } = {},
  progress?: (line: string) => void,
): Promise<Kept> {
  const { sinceMs = 0, untilMs = Number.POSITIVE_INFINITY } = period;
  const isWhole = period.sinceMs === undefined && period.untilMs === undefined;
  const leftOut = { fromMs: Number.POSITIVE_INFINITY, toMs: 0 };
  const kept = new Kept();
  const linesOf = lineSplitter();
  let number = 0;
  const take = (line: string): void => {
    const place = `${path}, line ${++number}`;
    if (number === 1) checked(recordingHeaderSchema, parseJson(line.replace(/^\uFEFF/, ""), place), place);
    if (number === 1 || line.trim() === "") return;
    const parsed = isWhole ? undefined : parseJson(line, place);
    const timeMs = Object(parsed).time_ms;
    if (timeMs < sinceMs || timeMs > untilMs) {
      leftOut.fromMs = Math.min(leftOut.fromMs, timeMs);
      leftOut.toMs = Math.max(leftOut.toMs, timeMs);
    } else kept.add(() => checked(snapshotSchema, parsed ?? parseJson(line, place), place));
  };
  try {
    for await (const text of createReadStream(path, "utf8")) linesOf(text).forEach(take);
  } catch (thrown) {
    throw fileError("read", path, thrown);
  }
  try {
    take(linesOf("\n")[0]);
  } catch (thrown) {
    if (number === 1) throw thrown;
    progress?.(`${path} was cut off in its last line, which is left out.`);
  }
  if (kept.snapshots.length === 0 && leftOut.toMs > 0)
    throw new InputError(
      `${path} has nothing from that time: it runs from ${formatMoment(leftOut.fromMs)} to ${formatMoment(leftOut.toMs)} UTC. Change --since or --until.`,
    );
  return kept;
}

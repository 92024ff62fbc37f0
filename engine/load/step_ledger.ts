// For a load of several steps: the rows of each step, and moment by moment how many met the objective.
import { countLatency, createCounts, type LatencyCounts } from "./latency_counts.ts";
import { durationMsOf, type Step } from "./timetable.ts";

const MOMENTS = 2048;

export interface StepTallies {
  /** `arrived` counts the results that came during the step. The others are of the rows that were due in it: `lastUs` is when the last came back. */
  steps: { sent: number; failed: number; arrived: number; lastUs: number; latencies: LatencyCounts }[];
  objectiveUs: number;
  momentUs: number;
  /** Rows by the moment in which they were due. `ended` are those that came back or failed. */
  moments: { sent: Float64Array; ended: Float64Array; inTime: Float64Array };
}

/** Times count from the first step's start. */
export class StepLedger {
  readonly tallies: StepTallies;
  readonly #endsUs: number[];

  constructor(steps: Step[], objectiveMs: number) {
    this.#endsUs = steps.map((_, at) => durationMsOf(steps.slice(0, at + 1)) * 1000);
    this.tallies = {
      steps: steps.map(() => ({ sent: 0, failed: 0, arrived: 0, lastUs: 0, latencies: createCounts() })),
      objectiveUs: objectiveMs * 1000,
      momentUs: (durationMsOf(steps) * 1000) / MOMENTS,
      moments: { sent: new Float64Array(MOMENTS), ended: new Float64Array(MOMENTS), inTime: new Float64Array(MOMENTS) },
    };
  }

  sent(dueUs: number): void {
    this.#dueIn(dueUs).sent++;
    this.tallies.moments.sent[this.#momentOf(dueUs)]++;
  }

  failed(dueUs: number): void {
    this.#dueIn(dueUs).failed++;
    this.tallies.moments.ended[this.#momentOf(dueUs)]++;
  }

  received(dueUs: number, atUs: number): void {
    const { moments, objectiveUs } = this.tallies;
    const step = this.#dueIn(dueUs);
    countLatency(step.latencies, atUs - dueUs);
    step.lastUs = Math.max(step.lastUs, atUs);
    const during = this.#stepAt(atUs);
    if (during !== undefined) during.arrived++;
    moments.ended[this.#momentOf(dueUs)]++;
    if (atUs - dueUs <= objectiveUs) moments.inTime[this.#momentOf(dueUs)]++;
  }

  #stepAt(timeUs: number): StepTallies["steps"][number] | undefined {
    const at = this.#endsUs.findIndex((endUs) => timeUs < endUs);
    return at < 0 ? undefined : this.tallies.steps[at];
  }

  #dueIn(dueUs: number): StepTallies["steps"][number] {
    return this.#stepAt(dueUs) ?? this.tallies.steps[this.#endsUs.length - 1];
  }

  #momentOf(dueUs: number): number {
    return Math.min(MOMENTS - 1, Math.floor(dueUs / this.tallies.momentUs));
  }
}

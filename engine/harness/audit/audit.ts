// Looks for signs that a score is for work that did not happen. It calls the body a few more times once the fork has
// been measured, since watching promises or patching a prototype slows V8 down for good.
import type { Warning } from "../../formats/report.ts";
import { ChangedInput } from "./changed_input.ts";
import { leavesWorkBehind } from "./left_behind.ts";
import { drainsSpentStream } from "./spent_stream.ts";

/** A body that takes longer is left alone: the calls would cost more than the benchmark did. */
const LONGEST_CALL_MS = 500;

export interface Subject {
  /** One invocation. */
  call(input: unknown): unknown;
  /** Makes one call's input from a state. */
  inputOf(state: unknown): unknown;
  /** Whether the loop's time includes what a call leaves to the event loop's next turn. */
  timesDeferredWork: boolean;
  callMs: number;
}

export interface Findings {
  spentStream: boolean;
  warnings: Warning[];
}

export class Audit {
  readonly #state: unknown;
  readonly #input: ChangedInput;

  /** Before the first invocation. */
  constructor(state: unknown) {
    this.#state = state;
    this.#input = new ChangedInput(state);
  }

  async run({ call, inputOf, timesDeferredWork, callMs }: Subject): Promise<Findings> {
    const warnings: Warning[] = [];
    if (callMs > LONGEST_CALL_MS) return { spentStream: false, warnings };
    const nextInput = (): unknown => inputOf(this.#state);
    const costRatio = await this.#input.costRatio(call, inputOf);
    if (costRatio !== undefined) {
      const message =
        `run changes what setup gave it, and a call on the changed input takes ${Number(costRatio.toPrecision(2))} × ` +
        "as long as the first. Give each call its own copy with beforeEach.";
      warnings.push({ code: "input_changed", message });
    }
    const spentStream = await drainsSpentStream(call, nextInput);
    if (await leavesWorkBehind(call, nextInput, timesDeferredWork)) {
      const message =
        "run leaves promises or timers behind, and their work is not timed. " +
        "Await them, as with Promise.all, and clear a timer that is no longer needed.";
      warnings.push({ code: "unawaited_work", message });
    }
    return { spentStream, warnings };
  }
}

// Looks for signs that a score is for work that did not happen. It calls the body a few more times once the fork has
// been measured, since watching promises or patching a prototype slows V8 down for good.

import { type Doubt, doubt } from "../../base/doubt.ts";
import { ChangedInput } from "./changed_input.ts";
import { leavesWorkBehind } from "./left_behind.ts";
import { drainsSpentStream } from "./spent_stream.ts";
import { unusedWorkOf } from "./unused_work.ts";

/** A body that takes longer is left alone: the calls would cost more than the benchmark did. */
export const LONGEST_CALL_MS = 500;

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
  warnings: Doubt[];
  unreadGetters: string[];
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
    const warnings: Doubt[] = [];
    if (callMs > LONGEST_CALL_MS) return { spentStream: false, warnings, unreadGetters: [] };
    const nextInput = (): unknown => inputOf(this.#state);
    const costRatio = await this.#input.costRatio(call, inputOf);
    if (costRatio !== undefined)
      warnings.push(
        doubt("input_changed", `a later one takes ${Number(costRatio.toPrecision(2))} × as long as the first`),
      );
    const spentStream = await drainsSpentStream(call, nextInput);
    if (await leavesWorkBehind(call, nextInput, timesDeferredWork)) warnings.push(doubt("unawaited_work"));
    const { isOnlyClosure, unreadGetters } = await unusedWorkOf(call, nextInput);
    if (isOnlyClosure) warnings.push(doubt("uncalled_closure"));
    return { spentStream, warnings, unreadGetters };
  }
}

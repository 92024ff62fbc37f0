import { positiveDuration } from "../../job/settings.ts";
import type { Row } from "../compile/row.ts";
import { defineOperator } from "../operator.ts";
import { openMeeting, sideBySide } from "./meeting.ts";
import { cacheOption, checkZone, requireEventTime, requireKey, zoneOption } from "./stateful.ts";

/** Never added to. Most keys get one row, and pushing onto an empty array would make room for seventeen. */
const NONE: Row[] = [];

/** Pairs the rows of two inputs that have the same key and tumbling window. A pair leaves when its second row comes. */
export const join = defineOperator({
  options: { window: positiveDuration, ...zoneOption, ...cacheOption },
  inputs: [2, 2],
  matchesKeys: true,
  order: { input: "preferred", output: "none" },
  plan(options, planner) {
    requireEventTime(planner);
    requireKey(planner);
    checkZone(options.zone, options.window, planner);
    const { schema, origins, computed } = sideBySide(planner.inputs);
    return { config: { ...options, origins }, schema, computed };
  },
  async open(config, context) {
    const { kept, hooks, combine, receive, close } = await openMeeting(config, context, () => [NONE, NONE]);
    return {
      ...hooks,
      process: (rows, input) =>
        receive(
          rows,
          input,
          () => [],
          (row, waiting, pairs) => {
            if (waiting[input].length === 0) waiting[input] = [row];
            else waiting[input].push(row);
            for (const other of waiting[1 - input]) pairs.push(combine(input === 0 ? [row, other] : [other, row]));
          },
        ),
      watermark: (timeMs) =>
        close(timeMs, (entries) => {
          for (const [, [left, right]] of entries) kept.heldRows -= left.length + right.length;
        }),
    };
  },
});

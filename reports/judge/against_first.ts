// The judge as a live comparison or a race calls it: each side's results against the first side's.

import { accepting, type Doubt } from "../../engine/base/doubt.ts";
import type { ComparisonRow } from "../../engine/formats/comparison.ts";
import { keyOf, type Result } from "../../engine/formats/report.ts";
import { sum } from "../../engine/stats/estimate.ts";
import { doubtsOfMatches } from "./gate.ts";
import { judge, type Match } from "./judge.ts";
import { judgedMetrics } from "./metrics.ts";

interface Terms {
  thresholdPercent: number;
  accept: string[];
  rowsElsewhere: number;
  byName: boolean;
  gate?: boolean;
}

/** Results that commands wrote are matched by name, without the parameter that names the command. */
function matchesOf(first: Result[], other: Result[], byName: boolean): Match[] {
  if (!byName) return [{ baseline: first[0], candidate: other[0], named: other[0] }];
  const nameOf = (result: Result): string => keyOf({ ...result, params: { ...result.params, command: "" } });
  const baselines = new Map(first.map((result) => [nameOf(result), result]));
  return other.map((named) => ({ baseline: baselines.get(nameOf(named)), candidate: named, named }));
}

export function judgeAgainstFirst(
  [first, ...others]: Result[][],
  { thresholdPercent, accept, rowsElsewhere, byName, gate }: Terms,
): { rows: ComparisonRow[][]; doubts: Doubt[] } {
  const matches = others.map((other) => matchesOf(first, other, byName));
  const rowsJudged = others.length * sum(first.map((result) => judgedMetrics(result).size)) + rowsElsewhere;
  const { groups } = judge(matches.flat(), { method: "paired", thresholdPercent, rowsJudged, accept, gate });
  const doubts = accepting(doubtsOfMatches(matches.flat(), groups, accept), accept);
  return { rows: matches.map(({ length }) => groups.splice(0, length).flat()), doubts };
}

// What a trial has seen so far. It is posted from the trial's process several times a second.
import type { Doubt } from "../../base/doubt.ts";
import { createCounts, type LatencyCounts } from "../latency_counts.ts";
import type { Arrivals } from "../latency_recorder.ts";
import { type Failures, Ledger } from "../ledger.ts";
import type { RouteTallies } from "../routes/route_ledger.ts";
import type { StepTallies } from "../step_ledger.ts";
import { type TrialUsage, UNKNOWN_USAGE } from "./usage_meter.ts";

export interface Progress {
  /** 0 until the measured phase. */
  elapsedUs: number;
  startUs: number;
  lastArrivalUs: number;
  state: {
    failure: string | null;
    /** It was stopped with rows unsent or still on their way. */
    cut: boolean;
    /** Rows that came only when the input was closed, and how long after the last of the others. */
    held: { rows: number; lateUs: number };
    /** It failed by staying silent until its input was closed. */
    answeredOnClose: boolean;
    offeredUs: number;
    /** How long after the plan's start it began. */
    lateMs?: number;
  };
  arrivals: Arrivals;
  counts: Ledger["counts"];
  failures: Failures;
  statuses: Ledger["statuses"];
  steps?: StepTallies;
  /** These two are posted only at the end. */
  routes?: RouteTallies;
  failingReplies?: Map<string, string>;
  plannedRows: number | null;
  backlogRows?: number;
  peakBacklogRows: number;
  /** About the rows that were offered, and the target's answers. */
  warnings: Doubt[];
  ownLateness: LatencyCounts;
  ownWorkUs: number;
  /** The longest that a row waited for one of Weir's connections. */
  connectionWaitUs: number;
  usage: TrialUsage;
  /** Each row is to come back, once. */
  owesAll: boolean;
  /** Its latencies are inferred from a count. */
  counted: boolean;
  oneAtATime: boolean;
  replies: boolean;
}

export function initialState(): Progress["state"] {
  const held = { rows: 0, lateUs: 0 };
  return { failure: null, cut: false, held, answeredOnClose: false, offeredUs: 0 };
}

export function nothingYet(): Progress {
  const { recorder, counts, failures } = new Ledger();
  return {
    elapsedUs: 0,
    startUs: 0,
    lastArrivalUs: 0,
    state: initialState(),
    arrivals: recorder.arrivals,
    counts,
    failures,
    statuses: {},
    plannedRows: null,
    peakBacklogRows: 0,
    warnings: [],
    ownLateness: createCounts(),
    ownWorkUs: 0,
    connectionWaitUs: 0,
    usage: UNKNOWN_USAGE,
    owesAll: true,
    counted: false,
    oneAtATime: false,
    replies: false,
  };
}

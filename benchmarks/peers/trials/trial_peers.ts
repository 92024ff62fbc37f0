// One trial by something other than Weir, in a process of its own: tinybench or mitata.
// The libraries hold both sides in one process, as their manuals show. They get the time that Weir took, a fifth of it
// for warming up. Neither gives a verdict, so their 99% intervals are judged by Weir's rule, with its threshold.
import { measure } from "mitata";
import { mean, sampleVariance } from "simple-statistics";
import { Bench } from "tinybench";
import type { Interval } from "../../../engine/stats/estimate.ts";
import { verdictOn } from "../../../engine/stats/verdict.ts";
import type { callOf } from "../../real/bodies.ts";

const WARMUP_SHARE = 0.2;
const NORMAL_99 = 2.576;

export interface PeerRequest {
  tool: "tinybench" | "mitata";
  body: string;
  sides: { url: string; extra: number; period: number }[];
  timeMs: number;
  thresholdPercent: number;
}

type Call = Awaited<ReturnType<typeof callOf>>;
type Reading = { mean: number; error: number };

async function tinybench(calls: Call[], warmupTime: number, time: number): Promise<Reading[]> {
  const suite = new Bench({ warmupTime, time, throws: true });
  for (const [at, call] of calls.entries()) suite.add(String(at), call);
  return (await suite.run()).map(({ result }) => {
    if (result.state !== "completed") throw new Error(`tinybench ended as ${result.state}`);
    return { mean: result.latency.mean, error: result.latency.sem };
  });
}

async function mitata(calls: Call[], warmupMs: number, timeMs: number): Promise<Reading[]> {
  const readings: Reading[] = [];
  for (const call of calls) await measure(call, { min_cpu_time: warmupMs * 1e6 });
  for (const call of calls) {
    const { samples } = await measure(call, { min_cpu_time: timeMs * 1e6 });
    readings.push({ mean: mean(samples), error: Math.sqrt(sampleVariance(samples) / samples.length) });
  }
  return readings;
}

function judged([before, after]: Reading[], thresholdPercent: number): object {
  const ratio = after.mean / before.mean;
  const change = 100 * (1 - ratio);
  const reach = 100 * ratio * NORMAL_99 * Math.hypot(before.error / before.mean, after.error / after.mean);
  const interval: Interval = [change - reach, change + reach];
  const verdict = verdictOn({ size: change, interval, clear: Math.abs(change) > reach }, thresholdPercent);
  return { verdict, change_percent: change, interval_percent: interval };
}

async function trial({ tool, body, sides, timeMs, thresholdPercent }: PeerRequest): Promise<object> {
  const calls: Call[] = [];
  for (const { url, extra, period } of sides) calls.push(await (await import(url)).callOf(body, extra, period));
  const sideMs = timeMs / calls.length;
  const read = tool === "mitata" ? mitata : tinybench;
  const outcome = judged(await read(calls, WARMUP_SHARE * sideMs, (1 - WARMUP_SHARE) * sideMs), thresholdPercent);
  for (const call of calls) if (!(await call())) throw new Error(`${body} gave a wrong result`);
  return outcome;
}

console.log(JSON.stringify(await trial(JSON.parse(process.argv[2]))));

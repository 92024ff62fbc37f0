// One comparison by tinybench or mitata, used as their manuals show: both bodies in one process, with default settings.
// Neither gives a verdict, so each is read as its users read it: a difference is real when the intervals do not overlap.
import { bench, run, summary } from "mitata";
import { Bench } from "tinybench";
import { BODIES, repeater } from "../engine/harness/planted_bodies.ts";

const [tool, name, percent, burst] = process.argv.slice(2);
const bodies = [0, Number(percent)].map((planted) =>
  BODIES[name as keyof typeof BODIES](repeater(planted, Number(burst))),
);

async function tinybench(): Promise<{ mean: number; margin: number }[]> {
  const suite = new Bench();
  for (const [at, body] of bodies.entries()) suite.add(String(at), body);
  return (await suite.run()).map(({ result }) =>
    "latency" in result ? { mean: result.latency.mean, margin: result.latency.moe } : { mean: Number.NaN, margin: 0 },
  );
}

/** It prints no interval, so this is the usual 95% one over its samples. */
async function mitata(): Promise<{ mean: number; margin: number }[]> {
  summary(() => {
    for (const [at, body] of bodies.entries()) bench(String(at), body);
  });
  return (await run({ format: "quiet" })).benchmarks.map(({ runs: [{ stats }] }) => {
    const { avg = Number.NaN, samples = [] } = stats ?? {};
    const variance = samples.reduce((sum, sample) => sum + (sample - avg) ** 2, 0) / (samples.length - 1);
    return { mean: avg, margin: 1.96 * Math.sqrt(variance / samples.length) };
  });
}

const [before, after] = await (tool === "mitata" ? mitata() : tinybench());
const change = (1 - after.mean / before.mean) * 100;
const reach = ((before.margin + after.margin) / before.mean) * 100;
const verdict = Math.abs(change) <= reach ? "equivalent" : change < 0 ? "worse" : "better";
console.log(JSON.stringify({ verdict, interval_percent: [change - reach, change + reach] }));

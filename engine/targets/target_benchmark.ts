import type { ParamLists, Setting, TargetDefinition } from "../harness/define/definition.ts";
import { benchmark, registered } from "../harness/define/registry.ts";
import { importModule } from "../runtime/build/build.ts";

// By a computed name, so that only a benchmark which uses it pays for building the driver and the engine.
const load = <Module>(path: string): Promise<Module> => importModule(new URL(path, import.meta.url));

/**
 * Each invocation is one trial of a target. It fails if the target does, or if rows are lost or repeated.
 *
 * @example
 * ```ts
 * import { targetBenchmark } from "weir-bench";
 *
 * targetBenchmark("Orders.double", {
 *   rows: 1000,
 *   async *target(rows: AsyncIterable<{ value: number }>) {
 *     for await (const row of rows) yield { ...row, value: 2 * row.value };
 *   },
 * });
 * ```
 */
export function targetBenchmark<Lists extends ParamLists = Record<never, never>>(
  name: string,
  { target, exec, rate = 0, rows, from, rowsModule, expect = "all", ...options }: TargetDefinition<Lists>,
): void {
  if ((target === undefined) === (exec === undefined))
    throw new Error(`targetBenchmark "${name}" needs either target or exec`);
  benchmark(name, {
    ...options,
    unit: "rows/s",
    async setup(params) {
      const read = (setting: Setting<Lists>): number => (typeof setting === "function" ? setting(params) : setting);
      const perSecond = read(rate);
      const rowCount = read(rows ?? (Math.ceil(perSecond) || 100_000));
      const { prepareTrial } = await load<typeof import("./request.ts")>("./request.ts");
      const { TrialRun } = await load<typeof import("../load/trial/trial.ts")>("../load/trial/trial.ts");
      const { benchmarkPlan } = await load<typeof import("../load/trial/plan.ts")>("../load/trial/plan.ts");
      const { sampleOfTrial, withoutWaitUs } = await load<typeof import("../load/trial/trial_sample.ts")>(
        "../load/trial/trial_sample.ts",
      );
      const plan = benchmarkPlan(perSecond > 0 ? (rowCount * 1000) / perSecond : null, expect === "all");
      const rowsFrom = {
        payloadSize: 256,
        rowsModule,
        from: from === undefined ? undefined : { path: from, options: {} },
      };
      const { open, feedFor } = await prepareTrial({
        target,
        exec,
        params,
        plan,
        rates: [perSecond, perSecond],
        rowCount,
        warmupMs: 0,
        ...rowsFrom,
      });
      const trial = async () => {
        const progress = await new TrialRun(plan, { feedFor }).run(open);
        return {
          sample: sampleOfTrial(progress, plan, perSecond),
          spanUs: Math.max(progress.state.offeredUs, withoutWaitUs(progress.lastArrivalUs, progress)),
        };
      };
      return { trial, rowCount };
    },
    operationsPerInvocation: (_, { rowCount }) => rowCount,
    async run({ trial }, probe) {
      const { sample, spanUs } = await trial();
      if (!sample.complete) throw new Error(sample.reason ?? "rows are missing");
      // Starting and stopping the target are not its speed.
      probe.duration(spanUs * 1000);
      probe.file("pipeline-results", sample);
      return sample;
    },
  });
  registered[registered.length - 1].isRemote = typeof target === "string" && target.includes("://");
}

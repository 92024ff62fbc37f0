// A pipeline that ends elsewhere, such as in a database or a commit. It is judged by how far its count lags.
import { InputError, messageOf } from "../base/errors.ts";
import type { OpenTarget } from "../load/target.ts";
import type { PlainRow } from "../tables/row_file.ts";

export interface CountingPipeline {
  /** Resolves when the pipeline is ready. */
  start?(params: Record<string, unknown>): unknown;
  send(rows: PlainRow[]): unknown;
  /** How many rows it has finished so far. */
  completed(): number | Promise<number>;
  stop?(): unknown;
}

export function countingTarget(subject: unknown, name: string, params: Record<string, unknown>): OpenTarget {
  const pipeline = subject as CountingPipeline;
  if (typeof pipeline.completed !== "function")
    throw new InputError(
      `Cannot drive ${name}: it has send() and no completed(). Add one that returns the rows finished so far.`,
    );
  return async (listener) => {
    await pipeline.start?.(params);
    const send = async (rows: PlainRow[]): Promise<unknown> => pipeline.send(rows);
    return {
      sharedCostUs: 0,
      send: (rows) => send(rows).catch((thrown) => listener.fail(`send() failed: ${messageOf(thrown)}`)),
      async completed() {
        const count = await pipeline.completed();
        if (Number.isFinite(Number(count ?? Number.NaN))) return Number(count);
        throw new Error(`it returned ${count}, which is no number of rows`);
      },
      stop: async () => pipeline.stop?.(),
    };
  };
}

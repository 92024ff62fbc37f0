// The operators that are fused on one thread, opened and wired to each other.

import { resolve } from "node:path";
import type { Job, JobNode } from "../../job/job.ts";
import { importModule } from "../../runtime/build/build.ts";
import { loopCode, loopStarts } from "../compile/chain_loops.ts";
import type { UserFunctions } from "../compile/row.ts";
import { openOperator } from "../kinds.ts";
import { accountOf, type Meter } from "../observe/meter.ts";
import { Tracer } from "../observe/tracer.ts";
import type { Checkpointing, Context } from "../operator.ts";
import { Exchange, type Exchanging } from "../transport/exchange.ts";
import { Loop } from "./loop.ts";
import { openSourceStage, type SourceStage } from "./source_stage.ts";
import { JobFailure, Stage } from "./stage.ts";
import { QUIET } from "./watermark.ts";

/** What a checkpoint keeps of each stage. */
export type ChainState = { watermarkMs: number; state: unknown }[];

export type Surroundings = Pick<Context, "subtask" | "overwrite" | "workFolder" | "heldBytes" | "waitForRoom"> & {
  /** `stem` begins the names of the stages' own files. */
  restored?: { stages: ChainState; stem: string };
};

const NO_FUNCTIONS: UserFunctions = {};

export async function functionsOf(job: Job): Promise<UserFunctions> {
  return job.settings.functions === undefined
    ? NO_FUNCTIONS
    : importModule(resolve(job.folder, job.settings.functions));
}

function checkCalls({ calls }: JobNode, functions: UserFunctions, module: string | undefined): void {
  for (const name of calls) {
    const found = functions[name];
    if (typeof found !== "function")
      throw new Error(`${module} exports no function ${name}. Export it, or mend the name.`);
    if (found.constructor.name === "AsyncFunction")
      throw new Error(`${name} is async, and an expression cannot wait. Make it synchronous.`);
  }
}

export class Chain {
  readonly stages: Stage[];
  readonly tracer = new Tracer();
  /** Where the first stage is one. */
  source: SourceStage | undefined;
  /** The source's loops, for each kind of batch that it reads. */
  readonly sourceLoops: { rows?: Loop; span?: Loop } = {};
  readonly #exchanges = new Map<string, Exchange>();
  #functions = NO_FUNCTIONS;
  readonly #meter: Meter;

  constructor(nodes: JobNode[], meter: Meter) {
    this.#meter = meter;
    this.stages = nodes.map((node, at) => new Stage(node, accountOf(at), meter, this.tracer));
    for (const stage of this.stages) {
      for (const [index, { name }] of stage.node.inputs.entries()) this.#outputNamed(name)?.push(stage.inputs[index]);
    }
  }

  /** The receivers of a stream, if it starts on this thread. */
  #outputNamed(stream: string): Stage["receivers"][number] | undefined {
    return this.stages.flatMap(({ node, receivers }) =>
      receivers.filter((_, at) => node.outputs[at].name === stream),
    )[0];
  }

  /** Adds the channels to one input of a reader on other threads. Call it before `open`. */
  sendTo(reader: JobNode, input: number, exchanging: Omit<Exchanging, "failure">): void {
    const [producer] = this.stages.filter(({ node }) => node.name === reader.inputs[input].node);
    if (exchanging.sendsMarks) for (const stage of this.stages) stage.sendsMarks = true;
    const exchange = new Exchange({ ...exchanging, failure: (thrown) => producer.failure(thrown) });
    this.#exchanges.set(`${reader.name}/${input}`, exchange);
  }

  /** `job` has only live fields. */
  async open(job: Job, { restored, ...surroundings }: Surroundings): Promise<void> {
    for (const [at, stage] of this.stages.entries()) {
      const { node } = stage;
      try {
        if (node.calls.length > 0) this.#functions = await functionsOf(job);
        checkCalls(node, this.#functions, job.settings.functions);
        stage.watermarkMs = restored?.stages[at]?.watermarkMs ?? stage.watermarkMs;
        const context: Context = {
          ...surroundings,
          job,
          node,
          functions: this.#functions,
          restored: restored && { state: restored.stages[at]?.state, file: `${restored.stem}.${at}` },
          emit: (rows, output) => stage.emit(rows, output),
          consumed: (rows) => stage.consumed(rows),
          emitQuiet: () => stage.emitWatermark(QUIET),
          watermarkMs: () => stage.watermarkMs,
          drained: () => this.drained(at + 1),
        };
        if (node.role === "source") {
          this.source = await openSourceStage(context);
          stage.operator = this.source.hooks;
        } else stage.operator = await openOperator(context);
      } catch (thrown) {
        throw JobFailure.of(node, thrown);
      }
    }
    const readers = job.nodes.filter(({ name, inputs }) =>
      inputs.some((_, at) => this.#exchanges.has(`${name}/${at}`)),
    );
    if (readers.some(({ keys }) => keys.some(({ calls }) => calls.length > 0)))
      this.#functions = await functionsOf(job);
    this.#compile(job, readers);
  }

  #compile(job: Job, readers: JobNode[]): void {
    const { stages, tracer, source } = this;
    const parts = {
      stages,
      tracer,
      source,
      meter: this.#meter,
      exchanges: this.#exchanges,
      functions: this.#functions,
    };
    const toChannels = new Map<string, Loop>();
    for (const start of loopStarts(job, stages[0].node.chain)) {
      const loop = new Loop(loopCode(job, start), parts);
      if (start.kind === "channels") toChannels.set(`${start.reader.name}/${start.input}`, loop);
      else if (start.node.role === "source") this.sourceLoops[start.kind] = loop;
      else stages.filter(({ node }) => node === start.node)[0].loop = loop;
    }
    for (const { name, inputs } of readers) {
      for (const [input, stream] of inputs.entries()) {
        const exchange = this.#exchanges.get(`${name}/${input}`);
        if (exchange === undefined) continue;
        const loop = toChannels.get(`${name}/${input}`);
        this.#outputNamed(stream.name)?.push({
          rows: (rows) => loop?.run(rows, 0),
          watermark: (watermark) => exchange.watermark(watermark),
          mark: (position) => exchange.mark(position),
        });
      }
    }
  }

  get busy(): boolean {
    return this.stages.some(({ pending }) => pending !== undefined);
  }

  /** Rows only move downstream, so one pass is enough. */
  async drained(from = 0): Promise<void> {
    for (const stage of this.stages.slice(from)) {
      if (stage.pending === undefined) continue;
      const waiter = this.#meter.switchTo(stage.account);
      await stage.pending;
      this.#meter.switchTo(waiter);
    }
  }

  async snapshot(stem: string, flush: Checkpointing["flush"]): Promise<ChainState> {
    const stages: ChainState = [];
    for (const [at, { operator, watermarkMs }] of this.stages.entries()) {
      stages.push({ watermarkMs, state: await operator.snapshot?.({ file: `${stem}.${at}`, flush }) });
    }
    return stages;
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.stages.map(({ pending }) => pending));
    await Promise.allSettled(
      [this.source?.source, ...this.stages.map(({ operator }) => operator)].map(async (part) => part?.close?.()),
    );
  }
}

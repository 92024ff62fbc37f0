// A checked job. It is plain data, so it can cross to a thread, be analysed, and be written out again.
import type * as v from "valibot";
import type { Expression } from "./expression.ts";
import type { Field, Schema } from "./schema.ts";
import type { JobSettings, SourceSettings } from "./settings.ts";

export type Role = "source" | "operator" | "sink";

/** One entry of a job file, as written. */
export interface NodeSpec {
  type: string;
  name?: string;
  input?: string | string[];
  [setting: string]: unknown;
}

/** A job file's content with every name and input spelled out. Edited, it can be checked again. */
export interface JobSpec {
  sources: NodeSpec[];
  operators: NodeSpec[];
  sinks: NodeSpec[];
  [setting: string]: unknown;
}

export interface Stream {
  /** Its node's name, or `node.output` where the node has named outputs. */
  name: string;
  node: string;
  schema: Schema;
}

/**
 * How a stream's rows follow each other at parallelism 1: by their index at the source, by event time, in an order that
 * holds only within each key, or in none that can be relied on.
 */
export type RowOrder = "id" | "time" | "key" | "none";

export interface OrderRules {
  /** "required" where its results follow from the order. "preferred" where only lateness, rounding or a listing does. */
  input?: "required" | "preferred";
  /** By default a source's rows are in the order of their ids, and an operator keeps its input's. */
  output?: RowOrder;
}

/** A field of a node's output, with the input fields that it is made from and the user's functions that this calls. */
export type ComputedField = Pick<Expression, "reads" | "calls"> & { name: string };

export interface JobNode {
  name: string;
  type: string;
  role: Role;
  /** Such as "orders.yaml, line 12". */
  place: string;
  inputs: Stream[];
  outputs: Stream[];
  parallelism: number;
  /** It can only run as one subtask. */
  single: boolean;
  /** It waits, or may work long on a row. */
  isHeavy: boolean;
  /** Of a file source: the further threads that scan the file for its one subtask. */
  scanners?: number;
  /** What each input is partitioned by. Empty if it is not. */
  keys: Expression[];
  order: OrderRules;
  /** The name of the first node on its threads. */
  chain: string;
  /** Every input field that its key and options read, and every function of the user's that they call. */
  reads: string[];
  calls: string[];
  computed?: ComputedField[];
  /** What its type's `plan` made of its options. */
  config: unknown;
  /** The file that a source reads. */
  file?: string;
  /** The file that it writes. */
  writes?: string;
  /** Of a source. `rows` is the limit that `rows`, or `duration` at a rate, sets. */
  source?: Omit<SourceSettings, "event_time"> & { event_time?: Expression };
}

export interface Job {
  name: string;
  /** Paths in the job are relative to this. */
  folder: string;
  settings: JobSettings;
  /** Upstream first: sources, operators, sinks, each in the order of `spec`. */
  nodes: JobNode[];
  spec: JobSpec;
}

/** What a type is given to check one use of it. `at` is the option's path, from which an error gets its line. */
export interface Planner {
  name: string;
  /** What the node or its job asks for. */
  parallelism: number;
  inputs: Stream[];
  keys: Expression[];
  settings: JobSettings;
  folder: string;
  /** Every key in the job. One that is only a field is its name. */
  keyTexts: string[];
  /** Against the first input, unless another schema is given. */
  expression(text: string, at: (string | number)[], schema?: Schema): Expression;
  field(name: string, at: (string | number)[], schema?: Schema): Field;
  /** Takes a sentence in lower case, with the cause and the remedy. */
  refuse(problem: string, at?: (string | number)[]): never;
}

export interface NodePlan<Config> {
  /** Plain data, which each subtask gets. */
  config: Config;
  /** One output's schema, or those of several by name. A sink has none. */
  schema?: Schema;
  outputs?: Map<string, Schema>;
  /** Given where the node reads nothing but its key and what these are made from. Its other fields are its input's. */
  computed?: ComputedField[];
  /** It runs as one subtask, whatever the job's parallelism. */
  single?: boolean;
  isHeavy?: boolean;
  /** Given by a single subtask that has a use for `parallelism` all the same. */
  scanners?: number;
  /** The file that a source reads. */
  file?: string;
  /** The real path of a file that nothing else may write while it runs. */
  writes?: string;
}

/** The half of a source, operator or sink type that checks a job. */
export interface NodeRules<Options extends v.ObjectEntries = v.ObjectEntries, Config = unknown> {
  options: Options;
  /** The least and most inputs that it takes. The default is exactly one. */
  inputs?: [number, number];
  order?: OrderRules;
  /** Its `key` does not share out the rows, since every subtask can answer for every key. */
  anySubtask?: boolean;
  /** Its inputs' rows meet by their keys. */
  matchesKeys?: boolean;
  plan(
    options: v.InferOutput<v.ObjectSchema<Options, undefined>>,
    planner: Planner,
  ): NodePlan<Config> | Promise<NodePlan<Config>>;
}

/** The nodes that share threads, upstream first. */
export function chainsOf(job: Job): JobNode[][] {
  const heads = job.nodes.filter((node) => node.chain === node.name);
  return heads.map((head) => job.nodes.filter((node) => node.chain === head.name));
}

/** Whether this source must find out for itself how far its rows are out of order. */
export function looksAhead({ file, source }: JobNode): boolean {
  return file !== undefined && source?.event_time !== undefined && source.max_delay === undefined;
}

/** How many channels lead from each subtask of a node to a reader on other threads. */
export function channelsFrom(producer: JobNode, reader: JobNode): number {
  const oneToOne = reader.keys.length === 0 && producer.parallelism === reader.parallelism;
  return oneToOne ? 1 : reader.parallelism;
}

/** A slot is a thread, and runs one subtask of one chain. */
export function slotsNeeded(job: Job): number {
  return chainsOf(job).reduce((sum, [head]) => sum + head.parallelism, 0);
}

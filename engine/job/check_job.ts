// Turns a job file's content into a graph whose wiring, fields and threads are all settled before anything runs.

import { formatCount } from "../base/count.ts";
import { InputError } from "../base/errors.ts";
import { type Expression, parseExpression } from "./expression.ts";
import type { Job, JobNode, NodeRules, NodeSpec, Planner, Role, Stream } from "./job.ts";
import { type JobText, type Path, readSettings, refusal } from "./job_text.ts";
import { spelledAlike } from "./keys.ts";
import { checkSchema, choices, fieldOf, type Schema } from "./schema.ts";
import { jobSettings, MAX_NODES, readerSettings, sourceSettings } from "./settings.ts";
import { withThreads } from "./threads.ts";

export type RuleTable = Record<Role, Record<string, NodeRules>>;

interface Entry {
  role: Role;
  spec: NodeSpec;
  path: Path;
}

function entriesOf(content: Record<string, unknown>, text: JobText, table: RuleTable): Entry[] {
  return (["source", "operator", "sink"] as const).flatMap((role) => {
    const entries = [role, `${role}s`].flatMap((key) => {
      const value = content[key] ?? [];
      return Array.isArray(value)
        ? value.map((spec, index) => ({ role, spec, path: [key, index] }))
        : [{ role, spec: value, path: [key] }];
    });
    if (entries.length === 0 && role !== "operator") {
      const example = role === "source" ? "generated, rows: 1000" : "measure";
      throw refusal(text.place([]), `it has no ${role}. Add one, such as "${role}: { type: ${example} }".`);
    }
    for (const { spec, path } of entries) {
      const type = spec?.type;
      if (typeof type === "string" && Object.hasOwn(table[role], type)) continue;
      const problem = type === undefined ? `this ${role} has no "type"` : `there is no ${role} type "${type}"`;
      throw refusal(text.place([...path, "type"]), `${problem}. ${choices(String(type), Object.keys(table[role]))}`);
    }
    return entries;
  });
}

/** An unnamed source or sink is called that, and an operator by its type. A repeat gets a number. */
function freeName({ role, spec }: Entry, taken: Set<unknown>): string {
  const stem = role === "operator" ? spec.type : role;
  let name = stem;
  for (let count = 2; taken.has(name); count++) name = `${stem}_${count}`;
  taken.add(name);
  return name;
}

function inputsOf(names: string[] | undefined, earlier: JobNode[]): Stream[] {
  const streams = earlier.flatMap((node) => node.outputs);
  const known = streams.map((stream) => stream.name);
  if (names === undefined) {
    const previous = earlier.findLast((node) => node.role === "operator")?.outputs ?? streams;
    if (previous.length === 1) return previous;
    throw new InputError(`several streams come before it, so it needs an "input". ${choices("", known)}`);
  }
  return names.map((name) => {
    const stream = streams.find((candidate) => candidate.name === name);
    if (stream === undefined) throw new InputError(`no stream "${name}" comes before it. ${choices(name, known)}`);
    return stream;
  });
}

async function checkNode(
  entry: Entry,
  name: string,
  rules: NodeRules,
  job: Job,
  text: JobText,
  keyTexts: string[],
): Promise<JobNode> {
  const { role, spec, path } = entry;
  const refuse = (problem: string, at: Path = []): never => {
    throw refusal(text.place([...path, ...at]), `in "${name}", ${problem}`);
  };
  const located = <T>(at: Path, check: () => T): T => {
    try {
      return check();
    } catch (thrown) {
      if (thrown instanceof InputError && thrown.code !== "bad_job") refuse(thrown.message, at);
      throw thrown;
    }
  };
  const common = role === "source" ? sourceSettings : readerSettings;
  const options = readSettings({ ...common.entries, ...rules.options }, spec, text, path);
  const settings = options as Partial<ReturnType<typeof readSettings<typeof readerSettings.entries>>>;
  const inputs = role === "source" ? [] : located(["input"], () => inputsOf(settings.input, job.nodes));
  const [least, most] = role === "source" ? [0, 0] : (rules.inputs ?? [1, 1]);
  if (inputs.length < least || inputs.length > most) {
    const wanted = least === most ? least : `${least} or more`;
    refuse(`this ${spec.type} has ${formatCount(inputs.length, "input")}, and takes ${wanted}. Change "input".`, [
      "input",
    ]);
  }

  const reads = new Set<string>();
  const calls = new Set<string>();
  const expression = (source: string, at: Path, schema: Schema = inputs[0].schema): Expression => {
    const parsed = located(at, () => parseExpression(source, schema));
    if (parsed.calls.length > 0 && job.settings.functions === undefined) {
      refuse(`there is no function ${parsed.calls[0]}(). Name the module that exports it in "functions".`, at);
    }
    for (const field of parsed.reads) reads.add(field);
    for (const call of parsed.calls) calls.add(call);
    return parsed;
  };
  const field: Planner["field"] = (fieldName, at, schema = inputs[0].schema) => {
    reads.add(fieldName);
    return located(at, () => fieldOf(schema, fieldName));
  };
  const { key } = settings;
  if (key && key.length > 1 && key.length !== inputs.length) {
    refuse('"key" takes one expression, or one for each input. Join several fields as in a + "/" + b.', ["key"]);
  }
  const own = key ? inputs.map(({ schema }, index) => expression(key[index] ?? key[0], ["key", index], schema)) : [];
  const isAlike = !rules.matchesKeys || spelledAlike(own.map(({ type }) => type));
  const keys = isAlike ? own : own.map((one): Expression => ({ ...one, code: `matchKey${one.code}`, type: "any" }));
  const parallelism = settings.parallelism ?? job.settings.parallelism;
  const planner = {
    name,
    parallelism,
    inputs,
    keys,
    settings: job.settings,
    folder: job.folder,
    keyTexts,
    expression,
    field,
    refuse,
  };
  const plan = await located([], () => rules.plan(options, planner));
  if (plan.single && plan.scanners === undefined && (settings.parallelism ?? 1) > 1) {
    refuse(`this ${spec.type} runs as one subtask. Remove its "parallelism".`, ["parallelism"]);
  }

  const rival = plan.writes && job.nodes.find(({ writes }) => writes === plan.writes);
  if (rival) refuse(`the file ${plan.writes} is also written by "${rival.name}". Give each sink its own.`, ["path"]);

  const named = [...(plan.outputs ?? [])].map(([output, schema]) => ({ name: `${name}.${output}`, schema }));
  const outputs = (plan.schema ? [{ name, schema: plan.schema }] : named).map((stream) => ({ ...stream, node: name }));
  for (const { schema } of outputs) located([], () => checkSchema(schema));
  let source: JobNode["source"];
  if (role === "source") {
    const { event_time, ...rest } = options as ReturnType<typeof readSettings<typeof sourceSettings.entries>>;
    const { schema } = outputs[0];
    source = { ...rest, event_time: event_time ? expression(event_time, ["event_time"], schema) : undefined };
    if (rest.rate > 0 && rest.duration !== undefined) {
      source.rows = Math.min(rest.rows ?? Number.POSITIVE_INFINITY, Math.round((rest.rate * rest.duration) / 1000));
    }
    outputs[0].schema = { ...schema, timed: schema.timed || source.event_time !== undefined };
  }
  return {
    name,
    type: spec.type,
    role,
    place: text.place(path),
    inputs,
    outputs,
    keys: rules.anySubtask ? [] : keys,
    order: rules.order ?? {},
    chain: name,
    source,
    reads: [...reads],
    calls: [...calls],
    computed: plan.computed,
    config: plan.config,
    file: plan.file,
    writes: plan.writes,
    single: plan.single ?? false,
    isHeavy: calls.size > 0 || plan.isHeavy === true || (keys.length > 0 && job.settings.state === "disk"),
    parallelism,
    scanners: plan.scanners,
  };
}

/** The name in `row["a name"]`, and otherwise the text itself. */
function fieldNameIn(key: unknown): string {
  return String(key)
    .trim()
    .replace(/^row(?:\.(\w+)|\[["'](.*)["']\])$/, "$1$2");
}

/** `table` has the types that a job may use. A job with no name of its own takes `fallbackName`. */
export async function checkJob(text: JobText, table: RuleTable, folder: string, fallbackName: string): Promise<Job> {
  const content = (text.content ?? {}) as Record<string, unknown>;
  const { name = fallbackName, ...all } = readSettings(jobSettings.entries, content, text, []);
  const withoutNodes = <T extends Record<string, unknown>>({ source, sources, operators, sink, sinks, ...rest }: T) =>
    rest;
  const entries = entriesOf(content, text, table);
  if (entries.length > MAX_NODES) throw refusal(text.place([]), `it has over ${MAX_NODES} operators. Split it.`);
  const spec = { name, ...withoutNodes(content), sources: [], operators: [], sinks: [] };
  const job: Job = { name, folder, settings: withoutNodes(all), nodes: [], spec };
  const taken = new Set(entries.map((entry) => entry.spec.name));
  const keyTexts = entries.flatMap((entry) => [entry.spec.key ?? [], entry.spec.match ?? []].flat().map(fieldNameIn));
  for (const entry of entries) {
    const nodeName = entry.spec.name ?? freeName(entry, taken);
    if (job.nodes.some((node) => node.name === nodeName)) {
      throw refusal(text.place([...entry.path, "name"]), `the name "${nodeName}" is taken. Choose another.`);
    }
    const node = await checkNode(entry, nodeName, table[entry.role][entry.spec.type], job, text, keyTexts);
    const input = node.inputs.map((stream) => stream.name);
    const wiring = input.length === 0 ? {} : { input: input.length === 1 ? input[0] : input };
    job.nodes.push(node);
    job.spec[`${entry.role}s`].push({ name: nodeName, ...entry.spec, ...wiring });
  }
  const read = new Set(job.nodes.flatMap((node) => node.inputs.map((input) => input.node)));
  const unread = job.nodes.find((node) => node.role !== "sink" && !read.has(node.name));
  if (unread) throw refusal(unread.place, `nothing reads "${unread.name}". Make it some sink's "input", or remove it.`);
  return withThreads(job);
}

// Writes the loops of a chain. One starts at a source or at a batch of rows, runs through every operator that has a
// fragment, and ends in an aggregate, a sink, a channel's frame, or a batch for an operator that takes whole rows.
import type { Job, JobNode, Stream } from "../../job/job.ts";
import { fieldNames } from "../../job/schema.ts";
import { fuses, kindOf } from "../kinds.ts";
import { accountOf, ROWS_IN, ROWS_OUT } from "../observe/meter.ts";
import { exchangeCode } from "../transport/exchange.ts";
import { eventTimeCode } from "./event_time_code.ts";
import { declarations, type Fragment, type Head, ROWS_HEAD } from "./fragment.ts";
import { localsFromRow, propertiesOf, rowLiteral } from "./row.ts";
import { TextCells } from "./text_cells.ts";

/** A message has no room for more. */
const SHOWN_FIELDS = 16;
const NO_CELLS = new TextCells();

export interface LoopCode {
  /** A function of `run`, `batch` and the index of its first row. It returns the index at which it stopped. */
  source: string;
  scope: Record<string, unknown>;
  /** The stages that it runs through, by their places in the chain. */
  members: number[];
}

export class LoopWriter {
  readonly #job: Job;
  readonly #chain: JobNode[];
  readonly #scope: Record<string, unknown> = {};
  readonly #members: number[] = [];
  readonly #before = new Set<string>();
  readonly #after: string[] = [];
  readonly #handOvers: string[] = [];
  #names = 0;

  /** `job` has only live fields. */
  constructor(job: Job, chain: string) {
    this.#job = job;
    this.#chain = job.nodes.filter((node) => node.chain === chain);
  }

  /** `headOf` gives the source's own head, where its batches are not rows. */
  fromSource(node: JobNode, headOf: (fragment: Fragment) => Head = () => ROWS_HEAD): LoopCode {
    const fragment = this.#fragment(node, "taken", NO_CELLS);
    const head = headOf(fragment);
    const { schema } = node.outputs[0];
    const names = fieldNames(schema);
    const cells = new Map<string, string>();
    for (const name of names) {
      const cell = head.cellOf?.(name);
      if (cell !== undefined) cells.set(name, cell);
    }
    const lap = this.#enter(node);
    if (node.source?.rate) fragment.before("const { pacer } = run;");
    const lines = [
      lap,
      head.prelude,
      node.source?.rate ? "weir_due_us = pacer.dueAtUs(weir_id);" : "",
      declarations(
        names.filter((name) => !cells.has(name)),
        head.codeOf,
      ),
      schema.timed ? eventTimeCode(head, fragment) : "",
      this.#output(node, 0, "taken", new TextCells(cells)),
    ];
    return this.#finish(lines);
  }

  fromOperator(node: JobNode): LoopCode {
    return this.#finish([this.#rowOf(node.inputs[0]), this.#operator(node, "taken", NO_CELLS)]);
  }

  /** From the batches of an operator that has no fragment to the channels of one reader. */
  toChannels(producer: JobNode, reader: JobNode, input: number): LoopCode {
    const fragment = this.#fragment(producer, "taken", NO_CELLS, reader.inputs[input]);
    return this.#finish([this.#rowOf(reader.inputs[input]), this.#exchange(fragment, reader, input)]);
  }

  #rowOf({ schema }: Stream): string {
    return `${ROWS_HEAD.prelude}\n${localsFromRow(propertiesOf(schema).slice(2))}`;
  }

  #finish(lines: string[]): LoopCode {
    const { observability, tracing } = this.#job.settings;
    const isWatched = (observability || tracing) && this.#members.length > 0;
    const source = `function loop(run, batch, from) {
      const { stages, counters } = run;
      ${[...this.#before].join("\n")}
      ${isWatched ? "const { clock } = run;\nconst timed = clock.start();" : ""}
      ${tracing ? "const { tracedId } = run.tracer;" : ""}
      const { length } = batch;
      let index = from;
      for (; index < length; index++) {
        ${isWatched ? "if (timed) clock.beginRow();" : ""}
        ${lines.join("\n")}
      }
      const taken = index - from;
      ${this.#after.join("\n")}
      ${isWatched ? "clock.stop();" : ""}
      ${this.#handOvers.join("\n")}
      return index;
    }`;
    return { source, scope: this.#scope, members: this.#members };
  }

  #local(stem: string): string {
    return `${stem}${++this.#names}`;
  }

  /** What follows is this node's time, in a batch that is timed. */
  #lap(node: JobNode): string {
    const { observability, tracing } = this.#job.settings;
    const member = this.#members.indexOf(this.#chain.indexOf(node));
    return observability || tracing ? `if (timed) clock.lap(${member});` : "";
  }

  #enter(node: JobNode): string {
    this.#members.push(this.#chain.indexOf(node));
    return `// ${node.name}\n${this.#lap(node)}`;
  }

  #traced(node: JobNode): string {
    const member = this.#members.indexOf(this.#chain.indexOf(node));
    return this.#job.settings.tracing ? `if (weir_id === tracedId) clock.passed(${member}, weir_due_us);` : "";
  }

  #count(node: JobNode, counter: number, rows: string): void {
    this.#after.push(`counters[${accountOf(this.#chain.indexOf(node)) + counter}] += ${rows};`);
  }

  /** `rows` names the count of the rows that reach this node, and `shown` has the fields for its errors. */
  #fragment(node: JobNode, rows: string, cells: TextCells, shown: Stream | undefined = node.inputs[0]): Fragment {
    const stage = `stages[${this.#chain.indexOf(node)}]`;
    const opened = `opened${this.#chain.indexOf(node)}`;
    const emit = (output: number, count: string): string => {
      const { schema } = node.outputs[output];
      const replaced = kindOf(node).replaces?.(node.config) ?? fieldNames(schema);
      return this.#output(node, output, count, cells.passing(replaced, schema));
    };
    const fragment: Fragment = {
      job: this.#job,
      node,
      cellOf: (name) => cells.cellOf(name),
      codeOf: (name) => cells.codeOf(name),
      opened: () => {
        this.#before.add(`const ${opened} = ${stage}.operator;`);
        return opened;
      },
      local: (stem) => this.#local(stem),
      constant: (stem, value) => {
        const name = !(stem in this.#scope) || this.#scope[stem] === value ? stem : this.#local(stem);
        this.#scope[name] = value;
        return name;
      },
      before: (code) => void this.#before.add(code),
      after: (code) => void this.#after.push(code),
      guarded: (code) => guarded(code, stage, shown ? fieldNames(shown.schema) : node.reads, cells),
      next: () => emit(0, rows),
      nextIf: (condition, output = 0) => {
        const passed = this.#local("passed");
        this.#before.add(`let ${passed} = 0;`);
        return `if (${condition}) {\n${passed}++;\n${emit(output, passed)}\n}`;
      },
      handOver: (code) => void this.#handOvers.push(`${stage}.took(${rows}, ${code});`),
    };
    return fragment;
  }

  #operator(node: JobNode, rows: string, cells: TextCells): string {
    const lap = this.#enter(node);
    this.#count(node, ROWS_IN, rows);
    const kind = kindOf(node);
    const { code, after } = cells.decoding(kind.decodes?.(node.config, node) ?? fieldNames(node.inputs[0].schema));
    return `{\n${lap}\n${code}\n${kind.fragment?.(node.config, this.#fragment(node, rows, after))}\n}`;
  }

  #output(node: JobNode, output: number, rows: string, cells: TextCells): string {
    const stream = node.outputs[output];
    this.#count(node, ROWS_OUT, rows);
    const parts = this.#job.nodes.flatMap((reader) =>
      reader.inputs.flatMap(({ name }, input) => {
        if (name !== stream.name) return [];
        if (reader.chain === node.chain)
          return fuses(reader, this.#job) ? this.#operator(reader, rows, cells) : this.#batch(reader, input, cells);
        const { code, after } = cells.decoding(fieldNames(reader.inputs[input].schema));
        return `{\n${code}\n${this.#exchange(this.#fragment(node, rows, after, stream), reader, input)}\n}`;
      }),
    );
    // After one reader's code, the time is this node's again if it has more to do.
    const goesOn = output < node.outputs.length - 1;
    return [this.#traced(node), parts.join(`\n${this.#lap(node)}\n`), goesOn ? this.#lap(node) : ""].join("\n");
  }

  #batch(reader: JobNode, input: number, cells: TextCells): string {
    const rows = this.#local("rows");
    this.#before.add(`const ${rows} = [];`);
    this.#handOvers.push(
      `if (${rows}.length > 0) stages[${this.#chain.indexOf(reader)}].inputs[${input}].rows(${rows});`,
    );
    return `// to ${reader.name}\n${rows}.push(${rowLiteral(reader.inputs[input].schema, (name) => cells.codeOf(name))});`;
  }

  #exchange(fragment: Fragment, reader: JobNode, input: number): string {
    const exchange = this.#local("exchange");
    this.#before.add(`const ${exchange} = run.exchanges.get(${JSON.stringify(`${reader.name}/${input}`)});`);
    this.#handOvers.push(`${exchange}.flush();`);
    return `{\n// to the threads of ${reader.name}\n${exchangeCode(exchange, reader, input, fragment)}\n}`;
  }
}

function guarded(code: string, stage: string, fields: string[], cells: TextCells): string {
  const shown = fields.slice(0, SHOWN_FIELDS).map((name) => `${JSON.stringify(name)}: ${cells.codeOf(name)}`);
  return `try {
    ${code}
  } catch (thrown) {
    throw ${stage}.failure(new RowError({ ${["weir_id", ...shown].join(", ")} }, thrown));
  }`;
}

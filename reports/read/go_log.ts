// The output of `go test -bench`, as the processes that wrote it. Whatever the code under test prints is mixed in:
// Go writes a benchmark's name, runs it, and only then ends the line with its figures.

import * as v from "valibot";
import { InputError } from "../../engine/base/errors.ts";
import { groupBy } from "../../engine/base/group_by.ts";
import type { Metric } from "../../engine/formats/report.ts";
import { checked, parseJson } from "../../engine/formats/stored.ts";

const RESULT = /^[ \t]*Benchmark(\S+)[ \t]+\d+[ \t]+(\S+[ \t]+\S.*)$/m;
const NAME = /^[ \t]*Benchmark(\S+(?= *\t)|\S+-\d+(?= ))(.*)/;
const NAME_AFTER_LOG = /Benchmark(\S{1,500}) *\t(.*)/;
const FIGURES_AFTER_LOG = /\d\s+(\S+ ns\/op\b.*)|^ *\d+\t(.*)/;
/** With -v, a name has a line to itself before it runs. */
const ANNOUNCEMENT = /^Benchmark([^a-z\s]\S*)$/;
const PACKAGE_END = /^(ok|FAIL)[ \t]+(\S+)[ \t]+(?:\[(.*)\]|\(cached\)|[\d.]+s)/m;
const CRASH = /^(panic: |fatal error: |signal: |SIG[A-Z]+: |\*\*\* Test killed)/;
const SETTING = /^([a-z][^\sA-Z:]*):[ \t]+(.*)$/;
const HEADER_AFTER_LOG = /goos: \w+$/;
const EVENT = /^\{\s*"(Time|ImportPath|Action)":/m;
const MAX_SETTINGS = 100;

export type Settings = Record<string, string>;

export interface Reading {
  name: string;
  /** The `key: value` lines in force. */
  settings: Settings;
  values: { unit: string; value: number }[];
}

/** One run of one package's benchmarks. */
export interface Process {
  pkg?: string;
  hasHeader: boolean;
  readings: Reading[];
  /** The cause of each benchmark's failure, by its name. */
  failures: Map<string, string>;
  /** Why the process did not get to its end. */
  stopped?: string;
  /** Whether it printed its own PASS or FAIL. */
  ended: boolean;
}

function valuesOf(text: string): Reading["values"] | null {
  const words = text.trim().split(/\s+/);
  const values: Reading["values"] = [];
  for (let at = 0; at < words.length; at += 2) {
    const value = Number(words[at]);
    const unit = words[at + 1];
    if (unit === undefined || (Number.isNaN(value) && !/^(NaN|[+-]?Inf)$/.test(words[at]))) return null;
    values.push({ unit, value });
  }
  return values;
}

export class GoLog {
  readonly processes: Process[] = [];
  readonly directions = new Map<string, Metric["direction"]>();
  /** The units that are declared to have no noise. */
  readonly exactUnits = new Set<string>();
  readonly announced = new Set<string>();
  /** Keys that a running benchmark printed: they look like settings, and are its log. */
  readonly logged = new Set<string>();
  settings: Settings = {};
  #process = this.#newProcess();
  /** The benchmark whose line is open. One whose name came after other text may be only a word in a log. */
  #open: { name: string; certain: boolean } | undefined;
  #keysSinceReading: string[] = [];

  constructor(text: string, path: string) {
    for (const [at, line] of text.split(/\r\n?|\n/).entries()) this.#read(line, `${path}, line ${at + 1}`);
    this.#closeLine();
  }

  #newProcess(): Process {
    const process: Process = { hasHeader: false, readings: [], failures: new Map(), ended: false };
    this.processes.push(process);
    return process;
  }

  #nextProcess(): void {
    this.#closeLine();
    this.#process = this.#newProcess();
    this.#keysSinceReading = [];
  }

  #closeLine(): void {
    const { failures, stopped } = this.#process;
    if (this.#open?.certain && !failures.has(this.#open.name)) {
      failures.set(this.#open.name, stopped ?? "its line has no figures: the run was cut off");
    }
    this.#open = undefined;
  }

  #read(line: string, place: string): void {
    const [, whole, figures] = RESULT.exec(line) ?? [];
    const values = whole ? valuesOf(figures) : null;
    const certain = NAME.exec(line);
    if (whole && !values && !certain) {
      throw new InputError(`Cannot read ${place}: "${figures}" is not a number with a unit. Mend or remove that line.`);
    }
    const [, name, rest] = certain ?? (this.#open?.certain ? null : NAME_AFTER_LOG.exec(line)) ?? [];
    if (values || name) {
      if (this.#process.ended) this.#nextProcess();
      this.#closeLine();
      this.#open = { name: values ? whole : name, certain: certain !== null };
    }
    const text = rest ?? line;
    const late = this.#open && FIGURES_AFTER_LOG.exec(text);
    const read = values ?? (late && valuesOf(late[1] ?? late[2]));
    if (read && this.#open) this.#addReading(this.#open.name, read);
    else this.#readOther(text.trimEnd().replace(/^[ \t]*\t/, ""));
  }

  #addReading(name: string, values: Reading["values"]): void {
    const process = this.#process;
    process.readings.push({ name, settings: this.settings, values });
    // It went on, so what looked like a crash was a line of its log.
    process.stopped = undefined;
    if (process.hasHeader) for (const key of this.#keysSinceReading) this.logged.add(key);
    this.#keysSinceReading = [];
    this.#open = undefined;
  }

  #readOther(text: string): void {
    const [, outcome, name] = /--- (FAIL|SKIP): Benchmark(\S+)/.exec(text) ?? [];
    const [, status, pkg, note] = PACKAGE_END.exec(text) ?? [];
    const [, announced] = ANNOUNCEMENT.exec(text) ?? [];
    const [, exactUnit] = /^Unit (\S+) .*assume=exact/.exec(text) ?? [];
    if (exactUnit) this.exactUnits.add(exactUnit);
    const [, unit, better] = /^Unit (\S+) .*better=(higher|lower)/.exec(text) ?? [];
    const [, key, value] = SETTING.exec(HEADER_AFTER_LOG.exec(text)?.[0] ?? text) ?? [];
    if (outcome) {
      if (this.#process.ended) this.#nextProcess();
      if (outcome === "FAIL") this.#process.failures.set(name, "go test reported a failure");
      this.#process.stopped = undefined;
      this.#open = undefined;
    } else if (status) this.#endPackage(status === "FAIL", pkg, note);
    else if (text === "PASS" || text === "FAIL") this.#endProcess(text === "FAIL");
    else if (CRASH.test(text)) this.#process.stopped = text;
    else if (announced) {
      this.announced.add(announced);
      this.#process.stopped = `the output ends in Benchmark${announced}`;
    } else if (unit) this.directions.set(unit, better as Metric["direction"]);
    else if (key) this.#set(key, value);
  }

  #endProcess(failed: boolean): void {
    const process = this.#process;
    // The last line of `go test ./...` is a FAIL of no package. That of a package is followed by its name.
    const unexplained = failed && process.readings.length > 0 && process.failures.size === 0;
    process.stopped = unexplained ? "go test reported a failure" : undefined;
    process.ended = true;
    this.#closeLine();
  }

  #endPackage(failed: boolean, pkg: string, note: string | undefined): void {
    const process = this.#process;
    if (process.readings.length === 0) process.pkg ??= pkg;
    const explained = process.ended && process.failures.size > 0;
    process.stopped = failed && !explained ? (note ?? process.stopped ?? "go test reported a failure") : undefined;
    this.#nextProcess();
  }

  #set(key: string, value: string): void {
    const { hasHeader, readings, ended, stopped } = this.#process;
    const started = readings.length > 0 || this.#open !== undefined;
    if (key === "goos" && (hasHeader || started || ended)) this.#nextProcess();
    else if (key === "pkg" && readings.length > 0) this.#nextProcess();
    else if (key === "cpu" && hasHeader && started) return;
    if (key === "goos") {
      this.#process.hasHeader = true;
      this.#keysSinceReading = [];
    } else if (key === "pkg") this.#process.pkg = value;
    else if (started || stopped !== undefined) this.#keysSinceReading.push(key);
    const hasRoom = Object.keys(this.settings).length < MAX_SETTINGS;
    if (hasRoom || key === "pkg" || key in this.settings) this.settings = { ...this.settings, [key]: value };
  }
}

/** Also true of a run in which everything failed. */
export function isGoText(text: string): boolean {
  return RESULT.test(text) || /^(goarch: |--- FAIL: Benchmark|FAIL\t)/m.test(text);
}

export function isGoEvents(text: string): boolean {
  return EVENT.test(text) && /"Action": ?"(start|output|build-output)"/.test(text);
}

const eventSchema = v.object({ Package: v.optional(v.string(), ""), Output: v.optional(v.string(), "") });

/** The text that `go test -json` wraps. Events of packages are mixed, and one line can be split among several. */
export function textOfEvents(text: string, path: string): string {
  const events = text.split(/\r\n?|\n/).map((line, at) => {
    // The go command's own messages are not wrapped.
    if (!EVENT.test(line)) return { Package: "", Output: `${line}\n` };
    const place = `${path}, line ${at + 1}`;
    return checked(eventSchema, parseJson(line, place), place);
  });
  const byPackage = [...groupBy(events, ({ Package }) => Package).values()];
  return byPackage.map((own) => own.map(({ Output }) => Output).join("")).join("\n");
}

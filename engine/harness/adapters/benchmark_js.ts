// Stands in for benchmark.js. Of its events, "start", "cycle" and "complete" are sent, since a file may keep its state by them.
import { benchmarkJsBody, oneSample, type Settings, support } from "./benchmark_js_body.ts";
import { type Case, declare, runAsync, runSync, unmeasured } from "./cases.ts";

type Listener = (event: unknown) => unknown;
type Options = Settings & {
  name?: string;
  async?: boolean;
  onStart?: Listener;
  onCycle?: Listener;
  onComplete?: Listener;
};

class Listeners {
  readonly #all: { type: string; listener: Listener }[] = [];

  constructor({ onStart, onCycle, onComplete }: Options) {
    if (onStart) this.add("start", onStart);
    if (onCycle) this.add("cycle", onCycle);
    if (onComplete) this.add("complete", onComplete);
  }

  add(types: string, listener: Listener): void {
    for (const type of types.split(" ")) this.#all.push({ type, listener });
  }

  has(type: string): boolean {
    return this.#all.some((one) => one.type === type);
  }

  emit(type: string, currentTarget: unknown, target: unknown): void {
    for (const one of this.#all)
      if (one.type === type) one.listener.call(currentTarget, { type, currentTarget, target });
  }
}

/** A name, a function and options, of which any may be left out. */
function optionsOf(args: unknown[]): Options {
  const name = typeof args[0] === "string" ? args.shift() : undefined;
  const fn = typeof args[0] === "object" ? undefined : args.shift();
  return { name, fn, ...Object(args[0]) };
}

/** `around` hears of each member's end, and of the end of all. An asynchronous run begins after the file's own code. */
function run(members: Member[], { async }: Options, around?: { listeners: Listeners; owner: unknown }): void {
  const emit = (type: string, target: unknown): unknown => around?.listeners.emit(type, around.owner, target);
  emit("start", members[0]);
  for (const member of members) member.afterComplete = () => emit("cycle", member);
  const cases = members.map((member) => member.case);
  const complete = (): unknown => emit("complete", members.at(-1));
  if (async || members.some((member) => member.defer || member.async)) {
    setImmediate(() => runAsync(cases, undefined).then(complete));
  } else {
    runSync(cases);
    complete();
  }
}

class Member {
  declare name?: string;
  declare defer?: boolean;
  declare async?: boolean;
  readonly options: Options;
  readonly case: Case;
  readonly hz = Number.NaN;
  count = 0;
  afterComplete?: () => unknown;
  readonly cycles = 0;
  readonly stats = { ...unmeasured("moe rme sem deviation mean variance"), sample: [] };
  readonly times = unmeasured("cycle elapsed period timeStamp");
  readonly #listeners: Listeners;

  constructor(args: unknown[], suite?: string) {
    this.options = { ...options, ...optionsOf(args) };
    Object.assign(this, this.options);
    this.#listeners = new Listeners(this.options);
    const emit = (type: string) => (): void => this.#listeners.emit(type, this, this);
    this.case = declare({
      path: [suite, this.name],
      prepare: () => {
        emit("start")();
        return benchmarkJsBody(this, this.#listeners.has("cycle") ? emit("cycle") : undefined);
      },
      once: [emit("start"), ...oneSample(this)],
      ended: () => {
        emit("cycle")();
        emit("complete")();
        this.afterComplete?.();
      },
    });
  }

  on(types: string, listener: Listener): this {
    this.#listeners.add(types, listener);
    return this;
  }

  run(given: Options = {}): this {
    run([this], given);
    return this;
  }

  compare = (): number => 0;
  reset = (): this => this;
  abort = (): this => this;
  toString = (): string => `${this.name} x NaN ops/sec`;
}

const pluck = (pick: string | ((member: Member) => unknown)) => (member: Member) =>
  typeof pick === "string" ? Reflect.get(member, pick) : pick(member);

/** The library's lists also take a property's name, or a word such as "fastest", in place of a function. */
class Members extends Array<Member> {
  static readonly [Symbol.species] = Array;
  readonly name: string | undefined;
  readonly options: Options;
  readonly #listeners: Listeners;

  constructor(...args: unknown[]) {
    super();
    this.options = optionsOf(args);
    this.name = this.options.name;
    this.#listeners = new Listeners(this.options);
  }

  add(...args: unknown[]): this {
    this.push(new Member(args, this.name));
    return this;
  }

  on(types: string, listener: Listener): this {
    this.#listeners.add(types, listener);
    return this;
  }

  run(given: Options = {}): this {
    run([...this], { ...this.options, ...given }, { listeners: this.#listeners, owner: this });
    return this;
  }

  override filter(keep: string | ((member: Member, at: number, all: Member[]) => unknown)): Members {
    const kept = new Members(this.options);
    kept.push(...(typeof keep === "string" ? this : [...this].filter(keep)));
    return kept;
  }

  override map<Value>(pick: string | ((member: Member, at: number, all: Member[]) => Value)): Value[] {
    return [...this].map(typeof pick === "string" ? pluck(pick) : pick);
  }

  pluck = this.map;
  reset = (): this => this;
  abort = (): this => this;
}

export const options: Options = {};
export const platform = { description: `Node.js ${process.version}`, toString: () => platform.description };
export { support };
export const formatNumber = String;
export const filter = (members: Member[]): Member[] => [...members];

export function invoke(members: Member[], how: string | (Options & { args?: Options })): void {
  const given = typeof how === "string" ? {} : how;
  run([...members], { ...given.args }, { listeners: new Listeners(given), owner: members });
}

/** Both may be called with or without `new`. */
export function Suite(...args: unknown[]): Members {
  return new Members(...args);
}

export function Benchmark(...args: unknown[]): Member {
  return new Member(args);
}

Object.assign(Suite, { options: {} });
Object.assign(Benchmark, { Benchmark, Suite, options, platform, support, formatNumber, filter, invoke });

export default Benchmark;

// Whether a body reads a stream or a generator that has nothing left to give.
import type { Readable } from "node:stream";

type Call = (input: unknown) => unknown;
type Method = (this: object, ...args: unknown[]) => unknown;

export const SPENT_STREAM =
  "run reads a stream or an iterator that an earlier call has spent, so later calls do no work. " +
  "Make a new one for each call, in run or in beforeEach";

type Condition = "spent" | "unspent";

/** Undefined for what is no readable stream. */
function conditionOf(value: unknown): Condition | undefined {
  const { pipe, getReader, readableEnded, destroyed } = Object(value);
  if (typeof pipe === "function" && readableEnded !== undefined)
    return readableEnded || destroyed ? "spent" : "unspent";
  if (typeof getReader !== "function") return undefined;
  return process.getBuiltinModule("node:stream").isReadable(value as Readable) === false ? "spent" : "unspent";
}

/** An input, and what it holds in its fields. */
function heldBy(input: unknown): unknown[] {
  const isRecord = typeof input === "object" && input !== null && Object.getPrototypeOf(input) === Object.prototype;
  const fields = isRecord ? Object.values(Object.getOwnPropertyDescriptors(input)).map(({ value }) => value) : [];
  return [input, ...fields];
}

export function streamsIn(input: unknown, condition: Condition): unknown[] {
  return heldBy(input).filter((value) => conditionOf(value) === condition);
}

/** Such as `map.values()`. Only those of the input are watched, since every loop over a list makes one. */
function isBuiltInIterator(value: unknown): value is object {
  return /Iterator( Helper)?$/.test(String(Object(value)[Symbol.toStringTag]));
}

/** The spent streams and generators that one call starts to read, wherever it got them. */
async function spentReadBy(call: Call, nextInput: () => unknown): Promise<Set<object>> {
  const spent = new Set<object>();
  const seen = new WeakSet<object>();
  const restorers: (() => void)[] = [];
  function watch(prototype: object, name: string | symbol, around: (source: object, read: () => unknown) => unknown) {
    const original: Method = Reflect.get(prototype, name);
    const watched: Method = function (...args) {
      const read = (): unknown => original.apply(this, args);
      if (seen.has(this)) return read();
      seen.add(this);
      return around(this, read);
    };
    Reflect.set(prototype, name, watched);
    restorers.push(() => Reflect.set(prototype, name, original));
  }
  const aroundStream = (source: object, read: () => unknown): unknown => {
    if (conditionOf(source) === "spent") spent.add(source);
    return read();
  };
  const aroundStep = (source: object, read: () => unknown): unknown => {
    const step = read();
    const note = (result: unknown): unknown => Object(result).done && spent.add(source);
    if (step instanceof Promise) step.then(note, () => {});
    else note(step);
    return step;
  };
  for (const name of ["pipe", "resume", Symbol.asyncIterator])
    watch(process.getBuiltinModule("node:stream").Readable.prototype, name, aroundStream);
  for (const name of ["getReader", "pipeTo", "pipeThrough", Symbol.asyncIterator])
    watch(ReadableStream.prototype, name, aroundStream);
  for (const kind of [function* () {}, async function* () {}])
    watch(Object.getPrototypeOf(kind).prototype, "next", aroundStep);
  try {
    const input = await nextInput();
    for (const iterator of heldBy(input).filter(isBuiltInIterator)) watch(iterator, "next", aroundStep);
    await call(input);
  } finally {
    for (const restore of restorers) restore();
  }
  return spent;
}

/** A new generator may be empty. A spent one is the same in the next call. */
export async function drainsSpentStream(call: Call, nextInput: () => unknown): Promise<boolean> {
  const first = await spentReadBy(call, nextInput);
  return first.size > 0 && [...(await spentReadBy(call, nextInput))].some((source) => first.has(source));
}

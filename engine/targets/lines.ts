// Rows as lines of JSON, for every target outside the process.
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import type { Listener, Target } from "../load/target.ts";
import { nowUs } from "../runtime/clock.ts";
import { jsonBatcher } from "../tables/json_rows.ts";
import { LINE_TOO_LONG, MAX_ROW_CHARACTERS } from "../tables/lines.ts";

/** This many answers are parsed whole. After that only two numbers are read, or Weir would be slower than most targets. */
const PARSED_LINES = 1000;
const ID_LABEL = Buffer.from(',"weir_id":');
const DUE_LABEL = Buffer.from(',"weir_due_us":');
const [TAB, NEWLINE, RETURN, SPACE, ZERO, NINE, OPENING_BRACE, CLOSING_BRACE] = Buffer.from("\t\n\r 09{}");

/** Returns whether it was a result. */
export function receiveRow(listener: Listener, row: unknown, atUs: number): boolean {
  const { weir_id, weir_due_us } = (row ?? {}) as Record<string, unknown>;
  const dueUs = Number(weir_due_us ?? Number.NaN);
  const isResult = dueUs <= atUs + 1;
  if (isResult) listener.receive(Number(weir_id ?? Number.NaN), dueUs, atUs);
  else
    listener.fail(
      `it gave ${String(JSON.stringify(row)).slice(0, 200)}, which lacks the row's weir_due_us. Hand weir_id and weir_due_us on`,
    );
  return isResult;
}

/** Where the digits begin that end at `to`. */
function digitsBefore(bytes: Uint8Array, to: number): number {
  let from = to;
  while (bytes[from - 1] >= ZERO && bytes[from - 1] <= NINE) from--;
  return from;
}

/** The digits from `from` to `to`, or NaN unless there are some and `label` stands before them. */
function numberAfter(label: Uint8Array, bytes: Uint8Array, from: number, to: number): number {
  if (from === to) return Number.NaN;
  for (let at = 0; at < label.length; at++) if (bytes[from - label.length + at] !== label[at]) return Number.NaN;
  let value = 0;
  for (let at = from; at < to; at++) value = value * 10 + (bytes[at] - ZERO);
  return value;
}

/** Reads a line that ends as Weir wrote it, with no decoding. Returns whether it was one. */
function receiveTail(listener: Listener, bytes: Uint8Array, from: number, to: number, atUs: number): boolean {
  let last = to - 1;
  while (last > from && bytes[last] <= SPACE) last--;
  if (bytes[from] !== OPENING_BRACE || bytes[last] !== CLOSING_BRACE) return false;
  const dueFrom = digitsBefore(bytes, last);
  const dueUs = numberAfter(DUE_LABEL, bytes, dueFrom, last);
  const idTo = dueFrom - DUE_LABEL.length;
  const id = numberAfter(ID_LABEL, bytes, digitsBefore(bytes, idTo), idTo);
  if (Number.isNaN(id) || !(dueUs <= atUs + 1)) return false;
  listener.receive(id, dueUs, atUs);
  return true;
}

/** Takes one line or message: the bytes from `from` up to `to`. */
export function lineReceiver(listener: Listener): (bytes: Uint8Array, from: number, to: number, atUs: number) => void {
  let lines = 0;
  // Refusing a line is slow, and a flood of them would keep the trial from ending.
  let sound = true;
  return (bytes, from, to, atUs) => {
    if (!sound || (++lines > PARSED_LINES && receiveTail(listener, bytes, from, to, atUs))) return;
    const line = Buffer.from(bytes.buffer, bytes.byteOffset + from, to - from).toString();
    try {
      if (line.trim() !== "") sound = receiveRow(listener, JSON.parse(line), atUs);
    } catch {
      sound = false;
      listener.fail(
        `it wrote something that is not JSON: ${JSON.stringify(line.slice(0, 200))}. Write one row on each line, and logs to stderr`,
      );
    }
  };
}

/** A megabyte can hold a million empty lines, and decoding each would block the thread for longer than a timeout. */
function afterBlanks(bytes: Uint8Array, from: number): number {
  let at = from;
  while (bytes[at] === NEWLINE || bytes[at] === SPACE || bytes[at] === RETURN || bytes[at] === TAB) at++;
  return at;
}

/** Takes a stream's text in pieces, which may end anywhere. */
export function textReceiver(listener: Listener): (piece: string | Buffer) => void {
  const receive = lineReceiver(listener);
  let unfinished: Buffer[] = [];
  let unfinishedBytes = 0;
  return (piece) => {
    const bytes = typeof piece === "string" ? Buffer.from(piece) : piece;
    const atUs = nowUs();
    let from = 0;
    for (let to = bytes.indexOf(NEWLINE); to >= 0; to = bytes.indexOf(NEWLINE, from)) {
      if (unfinishedBytes === 0) receive(bytes, from, to, atUs);
      else {
        const line = Buffer.concat([...unfinished, bytes.subarray(0, to)]);
        unfinished = [];
        unfinishedBytes = 0;
        receive(line, 0, line.length, atUs);
      }
      from = afterBlanks(bytes, to);
    }
    unfinishedBytes += bytes.length - from;
    if (unfinishedBytes > MAX_ROW_CHARACTERS) listener.fail(LINE_TOO_LONG);
    else if (from < bytes.length) unfinished.push(bytes.subarray(from));
  };
}

export function readLines(input: Readable, listener: Listener): void {
  const receive = textReceiver(listener);
  input.on("data", receive).on("end", () => receive("\n"));
}

export function lineSender(output: Writable): Target["send"] {
  const linesOf = jsonBatcher();
  return (rows) => {
    const text = `${linesOf(rows).join("\n")}\n`;
    // A write that fails shows as the target's closing, with a better cause.
    return output.write(text) ? undefined : once(output, "drain").catch(() => new Promise(() => {}));
  };
}

// Rows as lines of JSON, for every target outside the process.
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { messageOf } from "../base/errors.ts";
import type { Listener, Target } from "../load/target.ts";
import { nowUs } from "../runtime/clock.ts";
import { jsonOf } from "../tables/json_rows.ts";
import { lineSplitter } from "../tables/lines.ts";

/** This many answers are parsed whole. After that only two numbers are read, or Weir would be slower than most targets. */
const PARSED_LINES = 1000;
const TAIL = /"weir_id":(\d+),"weir_due_us":(\d+)\}$/y;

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

export function lineReceiver(listener: Listener): (line: string, atUs: number) => void {
  let lines = 0;
  // Refusing a line is slow, and a flood of them would keep the trial from ending.
  let sound = true;
  return (line, atUs) => {
    if (!sound) return;
    TAIL.lastIndex = line.lastIndexOf('"weir_id"');
    const tail = ++lines > PARSED_LINES && line[0] === "{" ? TAIL.exec(line) : null;
    if (tail !== null) return listener.receive(Number(tail[1]), Number(tail[2]), atUs);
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

export function textReceiver(listener: Listener): (text: string) => void {
  const linesOf = lineSplitter();
  const receive = lineReceiver(listener);
  return (text) => {
    try {
      const atUs = nowUs();
      for (const line of linesOf(text)) receive(line, atUs);
    } catch (thrown) {
      listener.fail(messageOf(thrown));
    }
  };
}

export function readLines(input: Readable, listener: Listener): void {
  const receive = textReceiver(listener);
  input
    .setEncoding("utf8")
    .on("data", receive)
    .on("end", () => receive("\n"));
}

export function lineSender(output: Writable): Target["send"] {
  return (rows) => {
    let text = "";
    for (const row of rows) text += `${jsonOf(row)}\n`;
    // A write that fails shows as the target's closing, with a better cause.
    return output.write(text) ? undefined : once(output, "drain").catch(() => new Promise(() => {}));
  };
}

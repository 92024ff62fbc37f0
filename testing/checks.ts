import * as assert from "uvu/assert";
import { InputError } from "../engine/base/errors.ts";

export function between(value: unknown, low: number, high: number, what = "the value"): void {
  assert.ok(
    typeof value === "number" && value >= low && value <= high,
    `${what} is ${value}, not between ${low} and ${high}`,
  );
}

export function near(value: unknown, expected: number, tolerance = 1e-9): void {
  between(value, expected - tolerance, expected + tolerance);
}

/** The message of the InputError that this work must end with. */
export async function refusalOf(work: () => unknown): Promise<string> {
  try {
    await work();
  } catch (thrown) {
    assert.instance(thrown, InputError, String(Object(thrown).stack));
    return (thrown as InputError).message;
  }
  throw new Error("it was not refused");
}

interface Outcome {
  exitCode: number | null;
  stdall: string;
}

/** The command ended with this code and said these things, with no stack trace. */
export function ended({ exitCode, stdall }: Outcome, code: number, ...said: (string | RegExp)[]): void {
  assert.is(exitCode, code, `exit code ${exitCode}, after:\n${stdall}`);
  for (const words of said) assert.match(stdall, words, `${words} is not in:\n${stdall}`);
  assert.not.match(stdall, /^ {4}at .*:\d+:\d+\)?$/m, `a stack trace:\n${stdall}`);
}

/** Resolves when a running command has said this on stderr. */
export function saying(command: { stderr: NodeJS.ReadableStream }, pattern: RegExp): Promise<RegExpExecArray> {
  let text = "";
  return new Promise((resolve, reject) => {
    command.stderr.on("end", () => reject(new Error(`It never said ${pattern}:\n${text}`)));
    command.stderr.on("data", (chunk) => {
      text += chunk;
      const found = pattern.exec(text);
      if (found) resolve(found);
    });
  });
}

/** A fault in what the user gave us. Tools print its message alone, with no stack trace, and exit with 2. */
export class InputError extends Error {
  override name = "InputError";
}

/** What the user ran has failed. Tools print its message alone, and exit with 1. */
export class RunFailure extends Error {}

/** The message of anything that was thrown. */
export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

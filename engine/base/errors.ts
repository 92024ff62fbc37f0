export interface ErrorFacts {
  /** For code that must tell one error from another. Messages are for people, and may change. */
  code?: "bad_input" | "bad_job" | "bad_source";
  /** Such as "src/orders.ts:12". */
  location?: string;
}

/** A fault in what the user gave us. Tools print its message alone, with no stack trace, and exit with 2. */
export class InputError extends Error {
  override name = "InputError";
  readonly code: ErrorFacts["code"];
  readonly location: string | undefined;

  constructor(message: string, { code = "bad_input", location }: ErrorFacts = {}) {
    super(message);
    this.code = code;
    this.location = location;
  }
}

/** What the user ran has failed. Tools print its message alone, and exit with 1. */
export class RunFailure extends Error {}

/** The message of anything that was thrown. */
export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

// Whether an HTTP reply shows that its work was done, for an address and for a module's `fetch` alike.
import { brotliDecompressSync, unzipSync } from "node:zlib";
import { InputError } from "../base/errors.ts";
import { generated } from "../base/generated_code.ts";
import { parseExpression } from "../job/expression.ts";
import { type Field, localOf } from "../job/schema.ts";

/** A longer body is read to its end, but not looked into. */
export const MOST_BODY_BYTES = 4 * 2 ** 20;
const NOT_MODIFIED = 304;
const ERROR = Buffer.from('"error');
const CHECKED: Field[] = [
  { name: "status", type: "number" },
  { name: "body", type: "any" },
  { name: "headers", type: "any" },
];

export interface Reply {
  status: number;
  /** Names and values in turn. */
  rawHeaders: Buffer[];
  body: Buffer;
}

/** Its JSON, or else its text. */
function contentOf(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    return body.toString();
  }
}

/** GraphQL lists its errors, a bulk API flags them and JSON-RPC has one, in a reply whose status says that all is well. */
function reportsErrors(body: Buffer): boolean {
  if (!body.includes(ERROR)) return false;
  const { errors, error, jsonrpc } = Object(contentOf(body));
  return errors === true || (Array.isArray(errors) && errors.length > 0) || Boolean(jsonrpc && error);
}

/** Why the reply is a failed row, if it is one. A redirect or a refusal that was `recorded` for it is none. */
export function faultOf(status: number, body: Buffer, recorded?: unknown): string | undefined {
  if (status >= 300 && status < 500 && status === recorded) return undefined;
  if (status >= 400) return `status ${status}`;
  if (status >= 300 && status !== NOT_MODIFIED) return `redirect ${status}`;
  return reportsErrors(body) ? "errors in the reply" : undefined;
}

function headersOf({ rawHeaders }: Reply): Record<string, string> {
  const names = rawHeaders.filter((_, at) => at % 2 === 0);
  return Object.fromEntries(names.map((name, at) => [String(name).toLowerCase(), String(rawHeaders[2 * at + 1])]));
}

/** For a request that has asked for a packed reply. */
export function unpacked(reply: Reply): Reply {
  const encoding = headersOf(reply)["content-encoding"];
  try {
    return encoding ? { ...reply, body: (encoding === "br" ? brotliDecompressSync : unzipSync)(reply.body) } : reply;
  } catch {
    return reply;
  }
}

/** `--check` decides in the place of `faultOf`. One that throws, as for a field that the body lacks, does not hold. */
export function checkOf(text: string): (reply: Reply) => string | undefined {
  const { code, reads, calls } = parseExpression(text, { fields: CHECKED, timed: false });
  if (calls.length > 0) throw new InputError(`there is no function ${calls[0]}(). Use status, body and headers.`);
  const holds = generated<(...values: unknown[]) => unknown>(
    `(${CHECKED.map(({ name }) => localOf(name))}) => { try { return ${code}; } catch { return false; } }`,
  );
  return (reply) => {
    const { status, body } = reply;
    if (holds(status, reads.includes("body") && contentOf(body), reads.includes("headers") && headersOf(reply)))
      return undefined;
    return status >= 400 ? `status ${status}` : `--check, with status ${status}`;
  };
}

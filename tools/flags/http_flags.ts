// The flags that shape HTTP requests, and say where to serve.
import { METHODS, validateHeaderName, validateHeaderValue } from "node:http";
import { InputError } from "../../engine/base/errors.ts";
import { oneOf, wholeNumber } from "../../engine/base/quantity.ts";
import type { HttpOptions } from "../../engine/targets/http.ts";
import { flagOf, option, type Parsed, repeated } from "../cli/arguments.ts";
import type { Address } from "../diagnose/serve.ts";

type Header = [name: string, value: string];

/** The message leaves the value out, since it may be a secret. */
function checked([name, value]: Header, label: string): Header {
  try {
    validateHeaderName(name);
    validateHeaderValue(name, value);
  } catch {
    throw new InputError(
      `${label} has a name or value that HTTP does not allow. Take out any space in the name, and any line break.`,
    );
  }
  return [name, value];
}

function split(given: string, label: string, example: string): Header {
  const [, name, value] = /^([^:=]+)[:=](.*)$/s.exec(given) ?? [];
  if (name === undefined) throw new InputError(`${label} needs a name and a value, such as ${example}.`);
  return [name.trim(), value.trim()];
}

const parseHeader = (given: string, label: string): Header => checked(split(given, label, '"X-Tenant: acme"'), label);

/** No message repeats what may be a secret that the shell has put in the variable's place. */
function parseHeaderEnv(given: string, label: string): Header {
  const [name, variable] = /[:=]/.test(given) ? split(given, label, "Authorization=API_TOKEN") : [undefined, given];
  const value = process.env[variable]?.trim();
  if (!value) {
    const which = name !== undefined && /^[A-Z_][A-Z\d_]*$/.test(variable) ? `the variable ${variable}` : "a variable";
    throw new InputError(`${label} names ${which} that is not set. Export it, and give its name without a $.`);
  }
  if (name !== undefined) return checked([name, value], label);
  // A variable alone holds the whole header, or only the value of Authorization.
  return /^[\w-]+:/.test(value) ? parseHeader(value, label) : checked(["Authorization", value], label);
}

/** Where a tool is to serve. */
export function parseAddress(value: string, label: string): Address {
  const [, host = "127.0.0.1", port] = /^(?:\[?(.+?)\]?:)?(\d{1,5})$/.exec(value) ?? [];
  if (!(Number(port) < 65_536)) throw new InputError(`${label} needs PORT or HOST:PORT, not "${value}".`);
  return { host, port: Number(port) };
}

export const httpFlags = {
  method: option("HTTP: the method (default POST)", "METHOD", oneOf(...METHODS.filter((name) => name !== "CONNECT"))),
  header: repeated("HTTP: a header", '"NAME: VALUE"', parseHeader),
  headerEnv: repeated(
    "HTTP: a header whose value is in the environment. Without NAME, the variable holds the whole header",
    "[NAME=]VARIABLE",
    parseHeaderEnv,
  ),
  connections: option("HTTP: the most connections (default 4096, opened as needed)", "N", wholeNumber(1)),
  batch: option("HTTP: so many rows in each request, as NDJSON", "N", wholeNumber(1)),
};

export function httpOptionsOf(args: Parsed<typeof httpFlags>, target = ""): HttpOptions | undefined {
  const { method, header, headerEnv, connections, batch } = args;
  if (!/^https?:\/\//i.test(target)) {
    const given = Object.entries({ method, header, headerEnv, connections, batch }).find(
      ([, value]) => [value ?? []].flat().length > 0,
    );
    if (given) throw new InputError(`${flagOf(given[0])} is only for an http:// or https:// target. Leave it out.`);
    return undefined;
  }
  if (batch !== undefined && (method === "GET" || method === "HEAD"))
    throw new InputError(`A ${method} request has no body for the rows of --batch. Leave one of them out.`);
  return { method, headers: [...header, ...headerEnv], connections, batchRows: batch };
}
